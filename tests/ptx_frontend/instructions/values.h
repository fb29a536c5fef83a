// Operand types, and the values that instructions are tried on.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

namespace heddle::test {

// Holds any operand as the number that it stands for, so oracles need not think of overflow.
using Wide = __int128;
using Random = std::mt19937_64;

constexpr Wide bit(int position) { return Wide{1} << position; }
constexpr Wide low_bits(Wide value, int bits) {
  return bits < 128 ? value & (bit(bits) - 1) : value;
}
constexpr Wide sign_extend(Wide value, int bits) {
  return (low_bits(value, bits) ^ bit(bits - 1)) - bit(bits - 1);
}
constexpr bool bit_at(Wide value, int position) { return (value >> position & 1) != 0; }

enum class Kind : uint8_t { kPredicate, kBits, kUnsigned, kSigned, kFloat, kCount };

struct Type {
  std::string_view name;
  Kind kind = Kind::kBits;
  int bits = 0;  // Of one element.
  int exponent_bits = 0;
  int elements = 1;
  int wider_register = 0;
  int limit = 0;  // If not zero, no input is larger in magnitude.

  constexpr bool is_signed() const { return kind == Kind::kSigned; }
  constexpr bool is_float() const { return kind == Kind::kFloat; }
  constexpr int width() const { return bits * elements; }
  constexpr int register_bits() const { return wider_register != 0 ? wider_register : width(); }
  constexpr Wide min() const { return is_signed() ? -bit(bits - 1) : 0; }
  constexpr Wide max() const { return bit(is_signed() ? bits - 1 : bits) - 1; }
  constexpr Wide clamp(Wide value) const {
    return value < min() ? min() : value > max() ? max() : value;
  }
  // The number in the low bits of `raw`. Floats and packed types stay as bits.
  constexpr Wide read(Wide raw) const {
    return is_signed() && elements == 1 ? sign_extend(raw, bits) : low_bits(raw, width());
  }
  constexpr Wide element(Wide raw, int index) const {
    raw >>= index * bits;
    return is_signed() ? sign_extend(raw, bits) : low_bits(raw, bits);
  }
  constexpr Type in_register(int size) const {
    return {name, kind, bits, exponent_bits, elements, size, limit};
  }
  constexpr Type up_to(int largest) const {
    return {name, kind, bits, exponent_bits, elements, wider_register, largest};
  }
  constexpr bool is(const Type& other) const { return name == other.name; }
};

constexpr Type kPred{"pred", Kind::kPredicate, 1};
constexpr Type kB8{"b8", Kind::kBits, 8}, kB16{"b16", Kind::kBits, 16};
constexpr Type kB32{"b32", Kind::kBits, 32}, kB64{"b64", Kind::kBits, 64};
constexpr Type kU8{"u8", Kind::kUnsigned, 8}, kU16{"u16", Kind::kUnsigned, 16};
constexpr Type kU32{"u32", Kind::kUnsigned, 32}, kU64{"u64", Kind::kUnsigned, 64};
constexpr Type kS8{"s8", Kind::kSigned, 8}, kS16{"s16", Kind::kSigned, 16};
constexpr Type kS32{"s32", Kind::kSigned, 32}, kS64{"s64", Kind::kSigned, 64};
constexpr Type kU16x2{"u16x2", Kind::kUnsigned, 16, 0, 2}, kS16x2{"s16x2", Kind::kSigned, 16, 0, 2};
constexpr Type kF16{"f16", Kind::kFloat, 16, 5}, kF16x2{"f16x2", Kind::kFloat, 16, 5, 2};
constexpr Type kBf16{"bf16", Kind::kFloat, 16, 8}, kBf16x2{"bf16x2", Kind::kFloat, 16, 8, 2};
constexpr Type kF32{"f32", Kind::kFloat, 32, 8}, kF64{"f64", Kind::kFloat, 64, 11};
// A .u32 that is a shift, a bit position or a length, so mostly small.
constexpr Type kCount{"count", Kind::kCount, 32};
// The same in bfe and bfi, where a literal may not exceed 255.
constexpr Type kField{"field", Kind::kCount, 32};

inline constexpr std::array kIntegerTypes{kU16, kU32, kU64, kS16, kS32, kS64};
inline constexpr std::array kScalarTypes{kB16, kB32, kB64, kU16, kU32, kU64,
                                         kS16, kS32, kS64, kF32, kF64};

// Distinct values where mistakes are likely, the most important first.
const std::vector<uint64_t>& edge_values(const Type& type);
uint64_t random_value(const Type& type, Random& random);
Random seeded_by(std::string_view text);

// The sources of one execution, as Type::read gives them.
struct Inputs {
  Wide a = 0, b = 0, c = 0, d = 0;

  Wide& operator[](size_t index) { return index == 0 ? a : index == 1 ? b : index == 2 ? c : d; }
  Wide operator[](size_t index) const {
    return index == 0 ? a : index == 1 ? b : index == 2 ? c : d;
  }
};

// Every combination of as many leading edge values as gives at most `crossed` cases, then `drawn`
// seeded random ones, then more to fill the last warp.
std::vector<Inputs> make_cases(const std::vector<Type>& types, size_t crossed, size_t drawn);

// Bit n is set if lane n takes part. The warps in turn are full, empty, sparse and dense.
uint32_t lane_mask(size_t warp, Random& random);

}  // namespace heddle::test
