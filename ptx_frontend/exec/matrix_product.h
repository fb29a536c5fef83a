// D = A * B + C, with each matrix spread over the registers of a whole warp.
//
// A register of A or B is a tile: 8 rows of A or columns of B, each shared by four neighbouring
// lanes, by 128 bits along k (256 for FP64). A's tiles go down its rows first, and B's along k
// first. C and D are tiles of 8 by 8, rows first, of which a lane holds two neighbouring elements.
#pragma once

#include "ptx_frontend/exec/op.h"

namespace heddle::ptx {

// clang-format off
enum class Element : uint8_t {
  kF16, kBf16, kTf32, kF32, kF64, kE4m3, kE5m2, kS32, kS8, kU8, kS4, kU4, kB1,
};
// clang-format on

constexpr uint32_t bits_of(Element element) {
  constexpr std::array<uint8_t, 13> kBits = {16, 16, 32, 32, 64, 8, 8, 32, 8, 8, 4, 4, 1};
  return kBits[static_cast<size_t>(element)];
}

// How many of them one lane's register holds.
constexpr uint32_t per_register(Element element) {
  return element == Element::kF64 ? 1 : 32 / bits_of(element);
}

constexpr uint32_t registers_for(Element element, uint32_t rows, uint32_t columns) {
  return rows * columns / (kLanes * per_register(element));
}

// An op's settings. Its listed operands are the registers of D, A, B and C, and then any metadata.
struct MatrixProduct {
  uint16_t k = 0;
  uint8_t m = 0;
  uint8_t n = 0;
  Element d{}, a{}, b{}, c{};
};

// Bits of Mode::variant. For a sparse product it is the selector instead.
constexpr uint8_t kProductCountsXor = 1;  // Of single bits.
constexpr uint8_t kQuarterAByColumns = 1;
constexpr uint8_t kQuarterBByColumns = 2;

Handler dense_product_handler(Element element, VectorTarget target);
// Half of A is zeros, and is left out of its registers.
Handler sparse_product_handler(VectorTarget target);
// The FP16 m8n8k4, in which each quarter of the warp has a product, and layouts, of its own.
void multiply_by_quarters(const Op& op, Context& context, LaneMask lanes);

}  // namespace heddle::ptx
