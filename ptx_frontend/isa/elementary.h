// The functions behind .approx, good to about 2^-34. They use only exactly rounded operations and
// no branches, so they give the same bits on every host and run on its vector unit.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace heddle::ptx::elementary {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Adding this to a small number leaves the nearest integer in the low bits of the sum.
constexpr double kRounder = 0x1.8p52;

// 1 + x / d(1) * (1 + x / d(2) * ...), the nested form of the Taylor series below.
template <int kTerms, int kAt = 1, class Divisor>
double series(double x, Divisor divisor) {
  if constexpr (kAt > kTerms) {
    return 1;
  } else {
    return 1 + x * (1.0 / divisor(kAt)) * series<kTerms, kAt + 1>(x, divisor);
  }
}

inline double exp2(double x) {
  // FP32 has overflowed or underflowed long before. NaN passes through.
  x = x > 300 ? 300 : x < -300 ? -300 : x;
  const double shifted = x + kRounder;
  const double fraction = x - (shifted - kRounder);
  const auto scale = std::bit_cast<double>((std::bit_cast<uint64_t>(shifted) + 1023) << 52);
  return series<9>(fraction * std::numbers::ln2, [](int n) { return n; }) * scale;
}

// For an x that came from FP32, and so is not a subnormal double.
inline double log2(double x) {
  // Splits x into a power of two and a factor between sqrt(1/2) and sqrt(2).
  const auto bits = std::bit_cast<uint64_t>(x);
  const uint64_t field = (bits + 0x0009'5F61'9980'C433) >> 52;
  const auto factor = std::bit_cast<double>(bits - ((field - 1023) << 52));
  const double exponent =
      std::bit_cast<double>(std::bit_cast<uint64_t>(kRounder) + field) - (kRounder + 1023);
  const double z = (factor - 1) / (factor + 1);
  const double atanh = z * series<6>(z * z, [](int n) { return (2.0 * n + 1) / (2 * n - 1); });
  const double result = exponent + 2 * std::numbers::log2e * atanh;
  return x == 0 ? -kInfinity : x == kInfinity ? x : x > 0 ? result : kNan;
}

// The sine of an angle in whole turns.
inline double sine_of_turns(double turns) {
  turns -= std::nearbyint(turns);
  const double folded = std::abs(turns) > 0.25 ? std::copysign(0.5, turns) - turns : turns;
  const double x = folded * (2 * std::numbers::pi);
  return x * series<7>(-x * x, [](int n) { return 2 * n * (2 * n + 1); });
}

inline double sin(double x) { return x == 0 ? x : sine_of_turns(x * (std::numbers::inv_pi / 2)); }
inline double cos(double x) { return sine_of_turns(x * (std::numbers::inv_pi / 2) + 0.25); }

inline double tanh(double x) {
  const double grown = exp2(2 * std::numbers::log2e * x);
  return std::abs(x) < 0x1p-13 ? x : (grown - 1) / (grown + 1);
}

}  // namespace heddle::ptx::elementary
