// Floating-point rules that differ from the host's, and the formats that it lacks.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {

template <class T>
T flush(T value) {
  return std::abs(value) < std::numeric_limits<T>::min() ? std::copysign(T{0}, value) : value;
}

template <class T>
T saturate(T value) {
  return value > 1 ? 1 : value > 0 ? value : 0;  // NaN fails both comparisons.
}

// Replaces a NaN that the host made with the GPU's, which for FP32 is always the same.
template <class... Operands>
float settle_nan(float result, Operands... /*operands*/) {
  return std::isnan(result) ? std::bit_cast<float>(0x7FFFFFFFU) : result;
}

inline uint64_t first_nan() { return 0xFFF8'0000'0000'0000; }

template <class... Rest>
uint64_t first_nan(double first, Rest... rest) {
  const uint64_t later = first_nan(rest...);
  return std::isnan(first) ? to_cell(first) | uint64_t{1} << 51 : later;
}

// FP64 keeps the payload of its first NaN operand.
template <class... Operands>
double settle_nan(double result, Operands... operands) {
  const auto nan = std::bit_cast<double>(first_nan(operands...));
  return std::isnan(result) ? nan : result;
}

// Unlike the host's, these order -0 below +0, and ignore one NaN unless asked to keep it.
template <class T, bool kMaximum>
T extremum(T a, T b, bool keep_nan = false) {
  const T if_equal = from_cell<T>(kMaximum ? to_cell(a) & to_cell(b) : to_cell(a) | to_cell(b));
  const T chosen = a == b ? if_equal : (kMaximum ? a > b : a < b) ? a : b;
  if (keep_nan) return std::isnan(a) ? a : chosen;
  return std::isnan(b) ? a : chosen;
}

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  uint64_t sign() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  uint64_t infinity() const { return sign() - (uint64_t{1} << fraction_bits); }
  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
};

// Of one element, for a packed type.
FloatFormat format_of(Type type);

double decode(FloatFormat format, uint64_t bits);

// Rounds significand * 2^exponent once.
uint64_t encode(FloatFormat format, bool negative, uint64_t significand, int exponent,
                Rounding rounding);

// Rounds once, then applies the mode's .ftz, .relu and .satfinite.
uint64_t encode(FloatFormat format, double value, const Mode& mode);

// a + b, with the lowest bit set if that is inexact, so that rounding it again is harmless.
double sum_rounded_to_odd(double a, double b);

// The handler that runs `op.inner` in the op's rounding mode.
void with_rounding(const Op& op, Context& context, LaneMask lanes);

}  // namespace heddle::ptx
