// What the modifiers of mma and wmma say.
#pragma once

#include <string>

#include "ptx_frontend/exec/matrix_product.h"
#include "ptx_frontend/isa/decoder.h"

namespace heddle::ptx {

struct MatrixSyntax {
  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;
  std::vector<Element> elements;
  std::vector<bool> by_columns;  // For each .row or .col.
};

MatrixSyntax matrix_syntax(const Decoder& decoder);

// The type of the registers of a fragment.
Type register_type_of(Element element);

// wmma's FP16 factors have eight registers whatever their shape, and repeat those that they need.
constexpr uint32_t kHalfFactorRegisters = 8;

}  // namespace heddle::ptx
