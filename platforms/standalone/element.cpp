#include "platforms/standalone/element.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace heddle::standalone {
namespace {

static_assert(std::numeric_limits<Number>::digits >= 64);
static_assert(std::endian::native == std::endian::little);

using Kind = ElementType::Kind;

constexpr ElementType kTypes[] = {
    {"u8", Kind::kUnsigned, 1},   {"s8", Kind::kSigned, 1},    {"u16", Kind::kUnsigned, 2},
    {"s16", Kind::kSigned, 2},    {"u32", Kind::kUnsigned, 4}, {"s32", Kind::kSigned, 4},
    {"u64", Kind::kUnsigned, 8},  {"s64", Kind::kSigned, 8},   {"f16", Kind::kFloat, 2, 5},
    {"bf16", Kind::kFloat, 2, 8}, {"f32", Kind::kFloat, 4, 8}, {"f64", Kind::kFloat, 8, 11},
};

uint64_t sign_bit(const ElementType& type) { return uint64_t{1} << (8 * type.bytes - 1); }

struct FloatLayout {
  explicit FloatLayout(const ElementType& type)
      : fraction_bits(8 * static_cast<int>(type.bytes) - 1 - type.exponent_bits),
        min_exponent(2 - (1 << (type.exponent_bits - 1))),
        infinity(((uint64_t{1} << type.exponent_bits) - 1) << fraction_bits) {}

  int fraction_bits;
  int min_exponent;
  uint64_t infinity;
};

std::optional<uint64_t> float_bits(const ElementType& type, Number value) {
  const FloatLayout layout(type);
  if (std::isnan(value)) return layout.infinity | uint64_t{1} << (layout.fraction_bits - 1);
  const uint64_t sign = std::signbit(value) ? sign_bit(type) : 0;
  if (std::isinf(value)) return sign | layout.infinity;
  if (value == 0) return sign;
  const int exponent = std::max(std::ilogb(value), layout.min_exponent);
  const auto significand = static_cast<uint64_t>(
      std::rint(std::scalbn(std::fabs(value), layout.fraction_bits - exponent)));
  // Adding the significand lets its leading bit, and any carry out of it, raise the exponent.
  const uint64_t magnitude =
      (static_cast<uint64_t>(exponent - layout.min_exponent) << layout.fraction_bits) + significand;
  if (magnitude >= layout.infinity) return std::nullopt;
  return sign | magnitude;
}

Number float_value(const ElementType& type, uint64_t bits) {
  const FloatLayout layout(type);
  const uint64_t magnitude = bits & ~sign_bit(type);
  const Number sign = magnitude == bits ? 1 : -1;
  if (magnitude > layout.infinity) return std::numeric_limits<Number>::quiet_NaN();
  if (magnitude == layout.infinity) return sign * std::numeric_limits<Number>::infinity();
  const uint64_t steps = std::max<uint64_t>(magnitude >> layout.fraction_bits, 1) - 1;
  const Number significand = magnitude - (steps << layout.fraction_bits);
  return sign * std::scalbn(significand,
                            static_cast<int>(steps) + layout.min_exponent - layout.fraction_bits);
}

}  // namespace

std::optional<uint64_t> ElementType::bits_of(Number value) const {
  if (is_float()) return float_bits(*this, value);
  const Number half_range = sign_bit(*this);
  const Number lowest = kind == Kind::kSigned ? -half_range : 0;
  if (value != std::rint(value) || value < lowest || value >= lowest + 2 * half_range) {
    return std::nullopt;
  }
  return static_cast<uint64_t>(value < 0 ? value + 2 * half_range : value);
}

Number ElementType::value_of(uint64_t bits) const {
  if (is_float()) return float_value(*this, bits);
  const bool negative = kind == Kind::kSigned && (bits & sign_bit(*this)) != 0;
  return negative ? bits - 2 * static_cast<Number>(sign_bit(*this)) : bits;
}

uint64_t ElementType::bits_at(std::string_view data, size_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, data.data() + index * bytes, bytes);
  return bits;
}

void ElementType::append(std::string& data, uint64_t bits) const {
  data.append(reinterpret_cast<const char*>(&bits), bytes);
}

std::string ElementType::text_of(uint64_t bits) const {
  const Number value = value_of(bits);
  if (kind == Kind::kUnsigned) return std::to_string(bits);
  if (kind == Kind::kSigned) return std::to_string(static_cast<int64_t>(value));
  return bytes == 8 ? fmt::to_string(static_cast<double>(value))
                    : fmt::to_string(static_cast<float>(value));
}

const ElementType* find_element_type(std::string_view name) {
  for (const ElementType& type : kTypes) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

std::vector<std::string> element_type_names() {
  std::vector<std::string> names;
  for (const ElementType& type : kTypes) names.emplace_back(type.name);
  return names;
}

}  // namespace heddle::standalone
