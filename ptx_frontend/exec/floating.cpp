#include "ptx_frontend/exec/floating.h"

#include <algorithm>
#include <cfenv>

namespace heddle::ptx {
namespace {

// `dropped` holds the bits that fall off, the first of them highest.
bool rounds_away(Rounding rounding, bool negative, uint64_t kept, uint64_t dropped) {
  constexpr uint64_t kHalf = uint64_t{1} << 63;
  switch (rounding) {
    case Rounding::kNearest:
      return dropped > kHalf || (dropped == kHalf && (kept & 1) != 0);
    case Rounding::kNearestAway:
      return dropped >= kHalf;
    case Rounding::kZero:
      return false;
    default:
      return dropped != 0 && negative == (rounding == Rounding::kDown);
  }
}

}  // namespace

FloatFormat format_of(Type type) {
  switch (type) {
    case Type::kF16:
    case Type::kF16x2:
      return {5, 10};
    case Type::kBf16:
    case Type::kBf16x2:
      return {8, 7};
    case Type::kTf32:
      return {8, 10};
    case Type::kF32:
      return {8, 23};
    default:
      return {11, 52};
  }
}

double decode(FloatFormat format, uint64_t bits) {
  const uint64_t magnitude = bits & (format.sign() - 1);
  const double sign = (bits & format.sign()) != 0 ? -1 : 1;
  const uint64_t aligned = magnitude << (52 - format.fraction_bits);
  if (magnitude >= format.infinity()) {
    return std::copysign(std::bit_cast<double>(aligned | uint64_t{0x7FF} << 52), sign);
  }
  // Read as a double, the same fields give the value but for the difference of the biases.
  const auto rebias = std::bit_cast<double>(static_cast<uint64_t>(2046 - format.bias()) << 52);
  return sign * std::bit_cast<double>(aligned) * rebias;
}

uint64_t encode(FloatFormat format, bool negative, uint64_t significand, int exponent,
                Rounding rounding) {
  const uint64_t sign = negative ? format.sign() : 0;
  if (significand == 0) return sign;
  const int zeros = std::countl_zero(significand);
  significand <<= zeros;
  const int biased = exponent + 63 - zeros + format.bias();
  if (biased > 2 * format.bias()) {
    const bool to_infinity = rounds_away(rounding, negative, 0, ~uint64_t{0});
    return sign | (format.infinity() - (to_infinity ? 0 : 1));
  }
  const int shift = 63 - format.fraction_bits + std::max(1 - biased, 0);
  const uint64_t kept = shift < 64 ? significand >> shift : 0;
  const uint64_t dropped = shift <= 64 ? significand << (64 - shift) : 1;
  // The leading one in `kept` carries into the exponent field, as does rounding up.
  const uint64_t field = static_cast<uint64_t>(std::max(biased - 1, 0)) << format.fraction_bits;
  return sign | (field + kept + (rounds_away(rounding, negative, kept, dropped) ? 1 : 0));
}

uint64_t encode(FloatFormat format, double value, const Mode& mode) {
  if (mode.sat) value = saturate(value);
  if (std::isnan(value)) return format.sign() - 1;
  const bool negative = std::signbit(value);
  if (mode.relu && negative) return 0;

  const uint64_t bits = to_cell(std::abs(value));
  const int field = static_cast<int>(bits >> 52);
  const uint64_t significand = bits - (static_cast<uint64_t>(std::max(field - 1, 0)) << 52);
  const uint64_t sign = negative ? format.sign() : 0;
  uint64_t magnitude =
      std::isinf(value)
          ? format.infinity()
          : encode(format, negative, significand, std::max(field, 1) - 1075, mode.rounding) & ~sign;
  if (mode.finite) magnitude = std::min(magnitude, format.infinity() - 1);
  if (mode.ftz && magnitude >> format.fraction_bits == 0) magnitude = 0;
  return sign | magnitude;
}

double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  const double error = (a - (sum - b_part)) + (b - b_part);
  if (!std::isfinite(sum) || error == 0) return sum;
  const uint64_t truncated = to_cell(sum) - (std::signbit(error) != std::signbit(sum) ? 1 : 0);
  return std::bit_cast<double>(truncated | 1);
}

void with_rounding(const Op& op, Context& context, LaneMask lanes) {
  constexpr std::array kModes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(kModes[static_cast<size_t>(op.mode.rounding)]);
  op.inner(op, context, lanes);
  std::fesetround(FE_TONEAREST);
}

}  // namespace heddle::ptx
