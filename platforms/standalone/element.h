#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::standalone {

// Holds every value of every element type exactly, 64-bit integers included.
using Number = long double;

// The type of a buffer's elements, named as in PTX.
struct ElementType {
  enum class Kind : uint8_t { kUnsigned, kSigned, kFloat };

  std::string_view name;
  Kind kind = Kind::kUnsigned;
  size_t bytes = 0;
  int exponent_bits = 0;

  bool is_float() const { return kind == Kind::kFloat; }

  // Rounds a floating-point value to the nearest. Empty if the type cannot hold the value.
  std::optional<uint64_t> bits_of(Number value) const;
  Number value_of(uint64_t bits) const;
  // The bits of one of the little-endian elements in `data`.
  uint64_t bits_at(std::string_view data, size_t index) const;
  void append(std::string& data, uint64_t bits) const;
  std::string text_of(uint64_t bits) const;
};

const ElementType* find_element_type(std::string_view name);
std::vector<std::string> element_type_names();

}  // namespace heddle::standalone
