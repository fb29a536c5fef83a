// Matrices of any element type, and what the manual says that their product is.
#pragma once

#include "float_oracle.h"
#include "harness.h"

namespace heddle::test {

constexpr Type kTf32{"tf32", Kind::kFloat, 32, 8};
constexpr Type kS4{"s4", Kind::kSigned, 4}, kU4{"u4", Kind::kUnsigned, 4};
constexpr Type kB1{"b1", Kind::kUnsigned, 1};

struct Matrix {
  Type type;
  int rows = 0;
  int columns = 0;
  std::vector<uint64_t> bits = std::vector<uint64_t>(static_cast<size_t>(rows * columns));
  std::vector<bool> absent = std::vector<bool>(bits.size());  // The zeros of a sparse matrix.

  uint64_t& at(int row, int column) { return bits.at(row * columns + column); }
  uint64_t at(int row, int column) const { return bits.at(row * columns + column); }
};

struct Product {
  int m = 0, n = 0, k = 0;
  Type d, a, b, c;
  std::string modifier;  // A rounding mode, ".satfinite", ".xor.popc" or ".and.popc".

  std::string shape() const { return format("m{}n{}k{}", m, n, k); }
  std::string types() const { return format("{}.{}.{}.{}{}", d, a, b, c, modifier); }
};

enum class Values : uint8_t {
  kModerate,  // No sum is rounded before the last.
  kExtreme,   // Subnormal factors of A, or integer sums that overflow.
  kAny,
};
inline constexpr std::array kAllValues{Values::kModerate, Values::kExtreme, Values::kAny};

struct Problem {
  Matrix a, b, c;
};

Problem make_problem(const Product& product, Values values, Random& random);
Matrix multiply(const Product& product, const Problem& problem);

// Element `index` of a sequence of elements of `bits` each, the lowest first.
void put_element(void* memory, size_t index, int bits, uint64_t value);

// Each lane's %x0 to %x31, of `bits` each, go through `code`. %at is the address of 1 KiB of shared
// memory, which is %x24 to %x31 of each lane in turn if they have 32 bits.
using WarpRegisters = std::array<std::array<uint64_t, 32>, 32>;
void check_registers(Checker& check, const std::string& code, int bits,
                     const std::vector<WarpRegisters>& before,
                     const std::vector<WarpRegisters>& after);

// "{%x4, %x5}"
std::string register_list(const std::string& name, int first, int count);

}  // namespace heddle::test
