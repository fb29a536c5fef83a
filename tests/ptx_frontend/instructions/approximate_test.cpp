// Approximate instructions, against the manual's error bounds and tables of special values.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "float_oracle.h"
#include "harness.h"

namespace heddle::test {
namespace {

// The largest error allowed, from the last source and the true result.
using Bound = std::function<double(double source, double exact)>;

double ulp(const Type& t, double value) {
  const Wide power =
      std::min(encode(t, std::fabs(value), Rounding::kZero), infinity(t) - 1) & infinity(t);
  return decode(t, power + 1) - decode(t, power);
}

Bound ulps(const Type& t, double count) {
  return [=](double, double exact) { return count * ulp(t, exact); };
}

// No result can be nearer than half the spacing of the subnormals.
Bound relative(const Type& t, double log2_error) {
  return [=](double, double exact) {
    return std::max(std::fabs(exact) * std::exp2(log2_error), decode(t, 1) / 2);
  };
}

Bound absolute(double log2_error) {
  return [=](double, double) { return std::exp2(log2_error); };
}

// Zeros, infinities and NaNs as sources have exact results, which are those of IEEE 754.
Judge approximately(Operation operation, const Type& t, bool ftz, const Bound& bound) {
  return judge_per_element(t, [=](const Inputs& in, Wide got) {
    const bool divides = operation == Operation::kDiv;
    const double a = decode(t, flush(t, in.a, ftz));
    const double b = divides ? decode(t, flush(t, in.b, ftz)) : 1;
    const Wide ideal = compute(operation, t, in, Rounding::kNearest, ftz);
    const bool special = a == 0 || b == 0 || !std::isfinite(a) || !std::isfinite(b);
    if (special || got == ideal || is_nan(t, ideal) || is_nan(t, got)) return ideal;
    const double exact = compute_precisely(operation, a, b);
    const double error = bound(divides ? b : a, exact);
    const double lowest = decode(t, flush(t, encode(t, exact - error, Rounding::kUp), ftz));
    const double highest = decode(t, flush(t, encode(t, exact + error, Rounding::kDown), ftz));
    const double value = decode(t, got);
    return got == flush(t, got, ftz) && value >= lowest && value <= highest ? got : ideal;
  });
}

void check_single(Checker& check, const char* opcode, Operation operation, const Bound& bound) {
  check.effort.drawn = 4096;
  for (const Flag& ftz : optional_flag(".ftz")) {
    check(format("{}.approx{}.f32", opcode, ftz.name), kF32, {kF32},
          approximately(operation, kF32, ftz.on, bound));
  }
}

INSTRUCTION_TEST(Approximate, Divide) {
  for (const Flag& ftz : optional_flag(".ftz")) {
    const Judge full = approximately(Operation::kDiv, kF32, ftz.on, ulps(kF32, 2));
    check(format("div.full{}.f32", ftz.name), kF32, {kF32, kF32}, full);
    check(format("div.approx{}.f32", ftz.name), kF32, {kF32, kF32},
          [=](const Inputs& in, Wide got) {
            const double divisor = std::fabs(decode(kF32, flush(kF32, in.b, ftz.on)));
            // The manual gives no bound for a subnormal divisor.
            if (divisor > 0 && divisor < 0x1p-126) return got;
            if (!(divisor > 0x1p126 && divisor < 0x1p128)) return full(in, got);
            const bool finite = magnitude(kF32, in.a) < infinity(kF32);
            return finite ? (in.a ^ in.b) & sign_bit(kF32) : canonical_nan(kF32);
          });
  }
}

INSTRUCTION_TEST(Approximate, ReciprocalsAndRoots) {
  check_single(check, "rcp", Operation::kRcp, ulps(kF32, 1));
  check_single(check, "sqrt", Operation::kSqrt, relative(kF32, -23));
  check_single(check, "rsqrt", Operation::kRsqrt, relative(kF32, -22.9));
  // The manual gives no bound. CUDA's rsqrt(), which is this instruction, promises 1 ulp from the
  // correctly rounded result.
  check("rsqrt.approx.f64", kF64, {kF64},
        approximately(Operation::kRsqrt, kF64, false, ulps(kF64, 1)));
}

// These work on the upper word alone. The manual gives no bound, so this asks for one unit there.
INSTRUCTION_TEST(Approximate, UpperWordOfADouble) {
  constexpr Type kUpperWord{"", Kind::kFloat, 32, 11};
  for (const Operation operation : {Operation::kRcp, Operation::kRsqrt}) {
    const Judge judge = approximately(operation, kUpperWord, true, ulps(kUpperWord, 1));
    check(operation == Operation::kRcp ? "rcp.approx.ftz.f64" : "rsqrt.approx.ftz.f64", kF64,
          {kF64}, [=](const Inputs& in, Wide got) { return judge({in.a >> 32}, got >> 32) << 32; });
  }
}

INSTRUCTION_TEST(Approximate, SineAndCosine) {
  const Bound bound = [](double angle, double) {
    const double turns = std::fabs(angle) / (2 * std::numbers::pi);
    return turns <= 1 ? std::exp2(-20.5) : turns <= 50 ? std::exp2(-14.7) : 2;
  };
  check_single(check, "sin", Operation::kSin, bound);
  check_single(check, "cos", Operation::kCos, bound);
}

INSTRUCTION_TEST(Approximate, LogarithmAndPower) {
  check_single(check, "lg2", Operation::kLg2, [](double source, double exact) {
    return (source > 0.5 && source < 2 ? 1 : std::fabs(exact)) * 0x1p-22;
  });
  // Two units from the correctly rounded result.
  check_single(check, "ex2", Operation::kEx2, ulps(kF32, 2.5));
  for (const Type& t : {kF16, kF16x2}) {
    check(format("ex2.approx.{}", t), t, {t},
          approximately(Operation::kEx2, t, false, relative(t, -9.9)));
  }
  for (const Type& t : {kBf16, kBf16x2}) {
    check(format("ex2.approx.ftz.{}", t), t, {t},
          approximately(Operation::kEx2, t, true, relative(t, -7)));
  }
}

INSTRUCTION_TEST(Approximate, HyperbolicTangent) {
  // Subnormals pass through.
  check("tanh.approx.f32", kF32, {kF32},
        approximately(Operation::kTanh, kF32, false, [](double source, double exact) {
          return std::fabs(source) < 0x1p-126 ? 0 : std::fabs(exact) * 0x1p-11;
        }));
  for (const Type& t : {kF16, kF16x2, kBf16, kBf16x2}) {
    check(format("tanh.approx.{}", t), t, {t},
          approximately(Operation::kTanh, t, false, absolute(t.exponent_bits == 5 ? -10.987 : -8)));
  }
}

}  // namespace
}  // namespace heddle::test
