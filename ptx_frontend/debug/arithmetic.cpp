#include "ptx_frontend/debug/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace heddle::debug {
namespace {

using Signed = __int128_t;

// The two formats of 16 bits differ only in how they share them out.
struct ShortFormat {
  explicit ShortFormat(const DataType& type)
      : fraction(type.fraction_bits),
        infinity(0x7FFFU >> fraction << fraction),
        least_exponent(2 - (1 << (14 - fraction))) {}

  double decode(uint32_t bits) const {
    const uint32_t magnitude = bits & 0x7FFF;
    const int field = static_cast<int>(magnitude >> fraction);
    const int steps = std::max(field - 1, 0);
    double value = std::ldexp(magnitude - (steps << fraction), least_exponent + steps - fraction);
    if (magnitude >= infinity) value = magnitude == infinity ? INFINITY : NAN;
    return bits == magnitude ? value : -value;
  }

  uint32_t encode(double value) const {
    if (std::isnan(value)) return 0x7FFF;
    const uint32_t sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isinf(value) || value == 0) return sign | (value == 0 ? 0 : infinity);
    const int exponent = std::max(std::ilogb(value), least_exponent);
    const double bits = std::nearbyint(std::ldexp(std::fabs(value), fraction - exponent)) +
                        std::ldexp(exponent - least_exponent, fraction);
    return sign | static_cast<uint32_t>(std::min<double>(bits, infinity));
  }

  int fraction;
  uint32_t infinity;
  int least_exponent;
};

Datum of_real(double value, const DataType& type) {
  if (type.bytes == 8) return Datum::of(type, std::bit_cast<uint64_t>(value));
  if (type.bytes == 4) return Datum::of(type, std::bit_cast<uint32_t>(static_cast<float>(value)));
  return Datum::of(type, ShortFormat(type.plain()).encode(value));
}

Datum of_integer(Bits value, const DataType& type) {
  return Datum::of(type, extend(value, 8 * type.bytes, type.plain().is_signed));
}

// What does not fit saturates, as on a GPU.
Bits truncate(double value, const DataType& type) {
  const int bits = static_cast<int>(8 * type.bytes) - (type.is_signed ? 1 : 0);
  const Bits largest = extend(~Bits{0}, bits, false);
  if (std::isnan(value) || (value < 0 && !type.is_signed)) return 0;
  if (std::fabs(value) >= std::ldexp(1, bits)) return value > 0 ? largest : ~largest;
  return value < 0 ? -static_cast<Bits>(-value) : static_cast<Bits>(value);
}

template <class Number>
Datum compare(Operator operation, Number a, Number b) {
  const std::array<bool, 6> results = {a == b, a != b, (a < b), a <= b, (a > b), a >= b};
  const size_t index = static_cast<size_t>(operation) - static_cast<size_t>(Operator::kEqual);
  return Datum::of(bool_type(), results.at(index) ? 1 : 0);
}

Datum apply_to_reals(Operator operation, double a, double b, const DataType& type) {
  if (is_comparison(operation)) return compare(operation, a, b);
  if (operation == Operator::kAdd) return of_real(a + b, type);
  if (operation == Operator::kSubtract) return of_real(a - b, type);
  if (operation == Operator::kMultiply) return of_real(a * b, type);
  if (operation == Operator::kDivide) return of_real(a / b, type);
  throw Error("Integer-only operation on floating point number.");
}

Bits divide(Bits a, Bits b, bool is_signed) {
  if (b == 0) throw Error("Division by zero");
  if (!is_signed) return a / b;
  return b == ~Bits{0} ? -a : static_cast<Bits>(static_cast<Signed>(a) / static_cast<Signed>(b));
}

Bits apply_to_integers(Operator operation, Bits a, Bits b, const DataType& type) {
  switch (operation) {
    case Operator::kAdd:
      return a + b;
    case Operator::kSubtract:
      return a - b;
    case Operator::kMultiply:
      return a * b;
    case Operator::kDivide:
      return divide(a, b, type.is_signed);
    case Operator::kRemainder:
      return a - b * divide(a, b, type.is_signed);
    case Operator::kAnd:
      return a & b;
    case Operator::kOr:
      return a | b;
    case Operator::kXor:
      return a ^ b;
    case Operator::kShiftLeft:
      return b >= 8 * sizeof(Bits) ? 0 : a << b;
    default:
      if (type.is_signed) return static_cast<Signed>(a) >> std::min<Bits>(b, 8 * sizeof(Bits) - 1);
      return b >= 8 * sizeof(Bits) ? 0 : a >> b;
  }
}

}  // namespace

double real_of(const Datum& number) {
  const DataType& type = number.plain();
  if (type.kind != DataType::kFloat) {
    return type.is_signed ? static_cast<double>(static_cast<Signed>(number.value))
                          : static_cast<double>(number.value);
  }
  if (type.bytes == 8) return std::bit_cast<double>(static_cast<uint64_t>(number.value));
  if (type.bytes == 4) return std::bit_cast<float>(static_cast<uint32_t>(number.value));
  return ShortFormat(type).decode(static_cast<uint16_t>(number.value));
}

bool is_nonzero(const Datum& number) {
  return number.plain().kind == DataType::kFloat ? real_of(number) != 0 : number.value != 0;
}

Datum convert(const Datum& number, const DataType& type) {
  const DataType& from = number.plain();
  const DataType& to = type.plain();
  if (&from == &to) return Datum::of(type, number.value);
  if (to.kind == DataType::kBool) return Datum::of(type, is_nonzero(number) ? 1 : 0);
  if (to.kind != DataType::kFloat)
    return of_integer(from.kind == DataType::kFloat ? truncate(real_of(number), to) : number.value,
                      type);
  if (from.kind == DataType::kFloat || to.bytes != 4) return of_real(real_of(number), type);
  // By way of a double, a wide integer would be rounded twice.
  return of_real(from.is_signed ? static_cast<float>(static_cast<Signed>(number.value))
                                : static_cast<float>(number.value),
                 type);
}

const DataType& promoted(const DataType& type) {
  const DataType& plain = type.plain();
  if (plain.kind == DataType::kFloat) return plain.bytes < 4 ? *builtin_type("float") : plain;
  if (plain.bytes < 4) return integer_type(4, true);
  if (plain.kind == DataType::kInteger) return plain;
  const bool fits_int =
      plain.bytes == 4 &&
      std::all_of(plain.enumerators.begin(), plain.enumerators.end(), [](const auto& known) {
        return known.value <= std::numeric_limits<int32_t>::max();
      });
  return integer_type(plain.bytes, plain.is_signed || fits_int);
}

const DataType& common_type(const DataType& left, const DataType& right) {
  const auto rank = [](const DataType& type) {
    return std::tuple(type.kind == DataType::kFloat, type.bytes, !type.is_signed);
  };
  const DataType& a = promoted(left);
  const DataType& b = promoted(right);
  return rank(b) > rank(a) ? b : a;
}

Datum apply(Operator operation, const Datum& left, const Datum& right) {
  if (!left.plain().is_arithmetic() || !right.plain().is_arithmetic())
    throw Error("Argument to arithmetic operation not a number or boolean.");
  const DataType& type = common_type(*left.type, *right.type);
  if (type.kind == DataType::kFloat)
    return apply_to_reals(operation, real_of(convert(left, type)), real_of(convert(right, type)),
                          type);
  if (operation == Operator::kShiftLeft || operation == Operator::kShiftRight) {
    const DataType& shifted = promoted(*left.type);
    return of_integer(apply_to_integers(operation, left.value, right.value, shifted), shifted);
  }
  const Bits a = of_integer(left.value, type).value;
  const Bits b = of_integer(right.value, type).value;
  if (!is_comparison(operation)) return of_integer(apply_to_integers(operation, a, b, type), type);
  return type.is_signed ? compare<Signed>(operation, static_cast<Signed>(a), static_cast<Signed>(b))
                        : compare(operation, a, b);
}

}  // namespace heddle::debug
