#include "ptx_frontend/debug/number_text.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "ptx_frontend/debug/arithmetic.h"

namespace heddle::debug {
namespace {

std::string decimal(Bits value, bool is_signed) {
  return is_signed ? fmt::format("{}", static_cast<__int128_t>(value)) : fmt::format("{}", value);
}

std::string real_text(const Datum& number) {
  const double value = real_of(number);
  const uint8_t fraction = number.plain().fraction_bits;
  if (std::isnan(value)) {
    const bool is_negative = (number.value >> (8 * number.type->bytes - 1) & 1) != 0;
    return fmt::format("{}nan({:#x})", is_negative ? "-" : "",
                       extend(number.value, fraction, false));
  }
  // Enough digits to tell any two values apart.
  return fmt::format("{:.{}g}", value, 2 + (fraction + 1) * 30103 / 100000);
}

std::string character_text(Bits value, bool is_signed) {
  return fmt::format("{} '{}'", decimal(extend(value, 8, is_signed), is_signed),
                     escaped(value, '\''));
}

std::string enum_text(const Datum& number) {
  const DataType& type = number.plain();
  const auto bits_of = [&type](Bits value) { return extend(value, 8 * type.bytes, false); };
  bool are_flags = !type.is_signed && number.value != 0;
  for (const DataType::Enumerator& known : type.enumerators) {
    if (bits_of(known.value) == bits_of(number.value)) return known.name;
    are_flags = are_flags && std::popcount(known.value) <= 1;
  }
  Bits rest = number.value;
  std::vector<std::string> names;
  for (const DataType::Enumerator& known : type.enumerators) {
    if ((rest & known.value) != 0) names.push_back(known.name);
    rest &= ~Bits{known.value};
  }
  if (!are_flags || names.empty()) return decimal(number.value, type.is_signed);
  if (rest != 0) names.push_back(fmt::format("unknown: {:#x}", rest));
  return fmt::format("({})", fmt::join(names, " | "));
}

std::string natural_text(const Datum& scalar) {
  const DataType& type = scalar.plain();
  if (type.kind == DataType::kFloat) return real_text(scalar);
  if (type.kind == DataType::kCharacter) return character_text(scalar.value, type.is_signed);
  if (type.kind == DataType::kEnum) return enum_text(scalar);
  if (type.kind == DataType::kPointer) return fmt::format("{:#x}", scalar.value);
  if (type.kind == DataType::kBool && scalar.value <= 1)
    return scalar.value != 0 ? "true" : "false";
  return decimal(scalar.value, type.is_signed);
}

}  // namespace

std::string number_text(const Datum& scalar, char format) {
  const DataType& type = scalar.plain();
  const bool is_real = type.kind == DataType::kFloat;
  const Bits bits = extend(scalar.value, 8 * type.bytes, false);
  switch (format) {
    case 'x':
    case 'a':
      return fmt::format("{:#x}", bits);
    case 'z':
      return fmt::format("0x{:0{}x}", bits, 2 * type.bytes);
    case 'o':
      return fmt::format("{:#o}", bits);
    case 't':
      return fmt::format("{:b}", bits);
    case 'd':
    case 'u':
      return decimal(extend(bits, 8 * type.bytes, format == 'd'), format == 'd');
    case 'c':
      return character_text(is_real ? convert(scalar, integer_type(8, true)).value : bits,
                            type.is_signed);
    case 'f':
      if (is_real) return real_text(scalar);
      if (type.bytes != 4 && type.bytes != 8) return decimal(scalar.value, type.is_signed);
      return real_text(Datum::of(*builtin_type(type.bytes == 4 ? "float" : "double"), bits));
    default:
      return natural_text(scalar);
  }
}

std::string escaped(uint8_t character, char quote) {
  if (character >= '\a' && character <= '\r') return {'\\', "abtnvfr"[character - '\a']};
  if (character < ' ' || character > '~') return fmt::format("\\{:03o}", character);
  const auto plain = static_cast<char>(character);
  return plain == quote || plain == '\\' ? std::string{'\\', plain} : std::string(1, plain);
}

}  // namespace heddle::debug
