#include "float_oracle.h"

#include <mpfr.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

namespace heddle::test {
namespace {

class Real {
 public:
  explicit Real(int precision) { mpfr_init2(value_, precision); }
  explicit Real(double value) : Real(53) { mpfr_set_d(value_, value, MPFR_RNDN); }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }

  operator mpfr_ptr() { return value_; }

 private:
  mpfr_t value_;
};

mpfr_rnd_t mpfr_mode(Rounding rounding) {
  constexpr std::array kModes{MPFR_RNDN, MPFR_RNDZ, MPFR_RNDD, MPFR_RNDU};
  return kModes[static_cast<size_t>(rounding)];
}

int bias(const Type& type) { return (1 << (type.exponent_bits - 1)) - 1; }

// `value` is one that the type holds exactly.
Wide bits_of(const Type& type, double value) {
  if (std::isnan(value)) return canonical_nan(type);
  const Wide sign = std::signbit(value) ? sign_bit(type) : 0;
  if (value == 0) return sign;
  if (std::isinf(value)) return sign | infinity(type);
  const int exponent = std::max(std::ilogb(value), 1 - bias(type));
  const auto significand =
      static_cast<uint64_t>(std::ldexp(std::fabs(value), fraction_bits(type) - exponent));
  return sign | ((Wide{exponent + bias(type) - 1} << fraction_bits(type)) + significand);
}

// MPFR's exponents are all but unbounded. This applies the type's overflow and gradual underflow,
// and `inexact`, the direction of the first rounding, keeps it from rounding twice.
Wide fit(const Type& type, Real& value, int inexact, mpfr_rnd_t mode) {
  const mpfr_exp_t smallest = mpfr_get_emin();
  const mpfr_exp_t largest = mpfr_get_emax();
  mpfr_set_emin(2 - bias(type) - fraction_bits(type));
  mpfr_set_emax(bias(type) + 1);
  mpfr_subnormalize(value, (mpfr_check_range)(value, inexact, mode), mode);
  mpfr_set_emin(smallest);
  mpfr_set_emax(largest);
  return bits_of(type, mpfr_get_d(value, MPFR_RNDN));
}

int apply(Operation operation, mpfr_ptr d, mpfr_ptr a, mpfr_ptr b, mpfr_ptr c, mpfr_rnd_t mode) {
  switch (operation) {
    case Operation::kAdd:
      return mpfr_add(d, a, b, mode);
    case Operation::kSub:
      return mpfr_sub(d, a, b, mode);
    case Operation::kMul:
      return mpfr_mul(d, a, b, mode);
    case Operation::kFma:
      return mpfr_fma(d, a, b, c, mode);
    case Operation::kDiv:
      return mpfr_div(d, a, b, mode);
    case Operation::kRcp:
      return mpfr_ui_div(d, 1, a, mode);
    case Operation::kSqrt:
      return mpfr_sqrt(d, a, mode);
    case Operation::kRsqrt:
      // MPFR takes -0 to +infinity, and the manual to -infinity.
      return mpfr_zero_p(a) ? mpfr_ui_div(d, 1, a, mode) : mpfr_rec_sqrt(d, a, mode);
    case Operation::kSin:
      return mpfr_sin(d, a, mode);
    case Operation::kCos:
      return mpfr_cos(d, a, mode);
    case Operation::kLg2:
      return mpfr_log2(d, a, mode);
    case Operation::kEx2:
      return mpfr_exp2(d, a, mode);
    case Operation::kTanh:
      return mpfr_tanh(d, a, mode);
  }
  throw std::invalid_argument("unknown operation");
}

}  // namespace

Wide saturate(const Type& type, Wide x) {
  return is_nan(type, x) || is_negative(type, x) ? 0 : std::min(x, bits_of(type, 1));
}

Wide relu(const Type& type, Wide x) {
  return is_nan(type, x) ? canonical_nan(type) : is_negative(type, x) ? 0 : x;
}

double decode_e4m3(Wide x) {
  const int exponent = static_cast<int>(x >> 3 & 15);
  const int fraction = static_cast<int>(x & 7);
  if (exponent == 15 && fraction == 7) return NAN;
  const double value =
      exponent == 0 ? std::ldexp(fraction / 8.0, -6) : std::ldexp(1 + fraction / 8.0, exponent - 7);
  return bit_at(x, 7) ? -value : value;
}

double decode(const Type& type, Wide x) {
  const int fraction = fraction_bits(type);
  const Wide size = magnitude(type, x);
  if (size > infinity(type)) return NAN;
  const int exponent = std::max(static_cast<int>(size >> fraction), 1);
  const auto significand = static_cast<double>(size - (Wide{exponent - 1} << fraction));
  const double value =
      size == infinity(type) ? HUGE_VAL : std::ldexp(significand, exponent - bias(type) - fraction);
  return is_negative(type, x) ? -value : value;
}

Wide encode(const Type& type, double value, Rounding rounding) {
  const mpfr_rnd_t mode = mpfr_mode(rounding);
  Real result(fraction_bits(type) + 1);
  return fit(type, result, mpfr_set_d(result, value, mode), mode);
}

Wide encode_integer(const Type& type, Wide value, Rounding rounding) {
  const mpfr_rnd_t mode = mpfr_mode(rounding);
  Real result(fraction_bits(type) + 1);
  const int inexact = value < 0 ? mpfr_set_sj(result, static_cast<intmax_t>(value), mode)
                                : mpfr_set_uj(result, static_cast<uintmax_t>(value), mode);
  return fit(type, result, inexact, mode);
}

double round_to_integer(double value, Rounding rounding) {
  Real result(value);
  mpfr_rint(result, result, mpfr_mode(rounding));
  return mpfr_get_d(result, MPFR_RNDN);
}

Wide nan_result(const Type& type, const Inputs& inputs) {
  if (type.bits < 64) return canonical_nan(type);
  const Wide quiet = bit(fraction_bits(type) - 1);
  for (const Wide operand : {inputs.a, inputs.b, inputs.c}) {
    if (is_nan(type, operand)) return operand | quiet;
  }
  return sign_bit(type) | infinity(type) | quiet;
}

Wide compute(Operation operation, const Type& type, const Inputs& inputs, Rounding rounding,
             bool ftz) {
  const mpfr_rnd_t mode = mpfr_mode(rounding);
  Real a(decode(type, flush(type, inputs.a, ftz)));
  Real b(decode(type, flush(type, inputs.b, ftz)));
  Real c(decode(type, flush(type, inputs.c, ftz)));
  Real d(fraction_bits(type) + 1);
  const Wide result = fit(type, d, apply(operation, d, a, b, c, mode), mode);
  return is_nan(type, result) ? nan_result(type, inputs) : flush(type, result, ftz);
}

double compute_precisely(Operation operation, double a, double b) {
  return decode(kF64,
                compute(operation, kF64, {std::bit_cast<uint64_t>(a), std::bit_cast<uint64_t>(b)}));
}

}  // namespace heddle::test
