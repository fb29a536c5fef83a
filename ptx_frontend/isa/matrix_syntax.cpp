#include "ptx_frontend/isa/matrix_syntax.h"

#include <algorithm>
#include <charconv>

namespace heddle::ptx {

MatrixSyntax matrix_syntax(const Decoder& decoder) {
  constexpr std::array<std::string_view, 13> kNames = {
      "f16", "bf16", "tf32", "f32", "f64", "e4m3", "e5m2", "s32", "s8", "u8", "s4", "u4", "b1"};
  MatrixSyntax syntax;
  for (const std::string_view modifier : decoder.modifiers()) {
    const auto* const name = std::find(kNames.begin(), kNames.end(), modifier);
    if (name != kNames.end()) {
      syntax.elements.push_back(static_cast<Element>(name - kNames.begin()));
    } else if (modifier == "row" || modifier == "col") {
      syntax.by_columns.push_back(modifier == "col");
    } else if (modifier.starts_with('m') && modifier != "mma") {
      const char* letter = modifier.begin();
      for (uint32_t* const size : {&syntax.m, &syntax.n, &syntax.k})
        letter = std::from_chars(letter + 1, modifier.end(), *size).ptr;
    }
  }
  return syntax;
}

Type register_type_of(Element element) {
  return element == Element::kF64 ? Type::kF64 : element == Element::kF32 ? Type::kF32 : Type::kB32;
}

}  // namespace heddle::ptx
