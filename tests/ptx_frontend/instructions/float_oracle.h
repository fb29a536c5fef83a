// IEEE arithmetic in any binary format, computed by MPFR. Floats are passed as their bits.
#pragma once

#include <array>
#include <string_view>

#include "values.h"

namespace heddle::test {

enum class Rounding : uint8_t { kNearest, kZero, kDown, kUp };

struct RoundingMode {
  std::string_view name;
  Rounding rounding = Rounding::kNearest;
};

inline constexpr std::array<RoundingMode, 4> kRoundingModes{{{".rn", Rounding::kNearest},
                                                             {".rz", Rounding::kZero},
                                                             {".rm", Rounding::kDown},
                                                             {".rp", Rounding::kUp}}};

constexpr Type kE4m3{"e4m3", Kind::kFloat, 8, 4}, kE5m2{"e5m2", Kind::kFloat, 8, 5};

constexpr int fraction_bits(const Type& type) { return type.bits - 1 - type.exponent_bits; }
constexpr Wide sign_bit(const Type& type) { return bit(type.bits - 1); }
constexpr Wide infinity(const Type& type) { return sign_bit(type) - bit(fraction_bits(type)); }
constexpr Wide magnitude(const Type& type, Wide x) { return x & (sign_bit(type) - 1); }
constexpr bool is_negative(const Type& type, Wide x) { return (x & sign_bit(type)) != 0; }
constexpr bool is_nan(const Type& type, Wide x) { return magnitude(type, x) > infinity(type); }
constexpr Wide canonical_nan(const Type& type) { return sign_bit(type) - 1; }

// What .ftz does: a subnormal becomes a zero of the same sign.
constexpr Wide flush(const Type& type, Wide x, bool ftz = true) {
  return ftz && (x & infinity(type)) == 0 ? x & sign_bit(type) : x;
}

// What .sat and .relu do.
Wide saturate(const Type& type, Wide x);
Wide relu(const Type& type, Wide x);

// Exact, since a double holds every value of every format.
double decode(const Type& type, Wide x);
// E4M3 has no infinities, and only one NaN of each sign.
double decode_e4m3(Wide x);
Wide encode(const Type& type, double value, Rounding rounding = Rounding::kNearest);
Wide encode_integer(const Type& type, Wide value, Rounding rounding);
double round_to_integer(double value, Rounding rounding);

enum class Operation : uint8_t {
  kAdd,
  kSub,
  kMul,
  kFma,
  kDiv,
  kRcp,
  kSqrt,
  kRsqrt,
  kSin,
  kCos,
  kLg2,
  kEx2,
  kTanh,
};

// The manual leaves the bits of a NaN result open. These are the ones that Heddle documents.
Wide nan_result(const Type& type, const Inputs& inputs);

// The correctly rounded result.
Wide compute(Operation operation, const Type& type, const Inputs& inputs,
             Rounding rounding = Rounding::kNearest, bool ftz = false);
// The same in double precision, to measure an approximation against.
double compute_precisely(Operation operation, double a, double b = 0);

}  // namespace heddle::test
