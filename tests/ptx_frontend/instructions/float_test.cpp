// Floating-point instructions with an exact result, in every precision.
#include <cmath>

#include "float_oracle.h"
#include "harness.h"

namespace heddle::test {
namespace {

constexpr std::array kFloatTypes{kF32, kF64, kF16, kF16x2, kBf16, kBf16x2};

bool has_ftz_and_sat(const Type& t) { return t.is(kF32) || t.is(kF16) || t.is(kF16x2); }

struct Arithmetic {
  const char* opcode = "";
  Operation operation = Operation::kAdd;
  size_t sources = 2;
  bool rounding_is_optional = false;
  bool saturates = true;
};

void check_arithmetic(Checker& check, const Arithmetic& arithmetic, const Type& t) {
  std::vector<RoundingMode> modes(kRoundingModes.begin(), kRoundingModes.end());
  if (t.bits == 16) modes.resize(1);
  if (arithmetic.rounding_is_optional) modes.push_back({""});
  const bool has_relu = t.bits == 16 && arithmetic.operation == Operation::kFma;
  for (const RoundingMode& mode : modes) {
    for (const Flag& ftz : optional_flag(".ftz", has_ftz_and_sat(t))) {
      for (const Flag& sat : optional_flag(".sat", arithmetic.saturates && has_ftz_and_sat(t))) {
        for (const Flag& clamp : optional_flag(".relu", has_relu && !sat.on)) {
          check(format("{}{}{}{}{}.{}", arithmetic.opcode, mode.name, ftz.name, sat.name,
                       clamp.name, t),
                t, std::vector<Type>(arithmetic.sources, t), per_element(t, [=](const Inputs& in) {
                  const Wide result = compute(arithmetic.operation, t, in, mode.rounding, ftz.on);
                  return sat.on ? saturate(t, result) : clamp.on ? relu(t, result) : result;
                }));
        }
      }
    }
  }
}

INSTRUCTION_TEST(Float, Add) {
  for (const Type& t : kFloatTypes) check_arithmetic(check, {"add", Operation::kAdd, 2, true}, t);
}

INSTRUCTION_TEST(Float, Subtract) {
  for (const Type& t : kFloatTypes) check_arithmetic(check, {"sub", Operation::kSub, 2, true}, t);
}

INSTRUCTION_TEST(Float, Multiply) {
  for (const Type& t : kFloatTypes) check_arithmetic(check, {"mul", Operation::kMul, 2, true}, t);
}

INSTRUCTION_TEST(Float, FusedMultiplyAdd) {
  check.effort.drawn = 4096;
  for (const Type& t : kFloatTypes) check_arithmetic(check, {"fma", Operation::kFma, 3}, t);
  for (const Type& t : {kF32, kF64}) check_arithmetic(check, {"mad", Operation::kFma, 3}, t);
}

// Random addends almost never cancel the product, which is where a fused operation differs most.
INSTRUCTION_TEST(Float, FusedMultiplyAddRecoversTheProductsError) {
  for (const Type& t : {kF32, kF64, kF16, kBf16}) {
    check(
        {format("mul.rn.{0} %t{1}, %s0, %s1; neg.{0} %t{1}, %t{1}; fma.rn.{0} %d0, %s0, %s1, %t{1}",
                t, t.bits),
         {t},
         {t, t}},
        any_nan(t, [=](const Inputs& in) {
          return compute(Operation::kFma, t,
                         {in.a, in.b, compute(Operation::kMul, t, in) ^ sign_bit(t)});
        }));
  }
}

INSTRUCTION_TEST(Float, DivideAndRoot) {
  for (const Type& t : {kF32, kF64}) {
    check_arithmetic(check, {"div", Operation::kDiv, 2, false, false}, t);
    check_arithmetic(check, {"rcp", Operation::kRcp, 1, false, false}, t);
    check_arithmetic(check, {"sqrt", Operation::kSqrt, 1, false, false}, t);
  }
}

INSTRUCTION_TEST(Float, Sign) {
  for (const Type& t : kFloatTypes) {
    for (const Flag& ftz : optional_flag(".ftz", has_ftz_and_sat(t))) {
      const auto absolute = [=](const Inputs& in) { return magnitude(t, flush(t, in.a, ftz.on)); };
      const auto negated = [=](const Inputs& in) { return flush(t, in.a, ftz.on) ^ sign_bit(t); };
      check(format("abs{}.{}", ftz.name, t), t, {t}, judge_per_element(t, any_nan(t, absolute)));
      check(format("neg{}.{}", ftz.name, t), t, {t}, judge_per_element(t, any_nan(t, negated)));
    }
  }
  for (const Type& t : {kF32, kF64}) {
    check(format("copysign.{}", t), t, {t, t},
          any_nan(t, [=](const Inputs& in) { return (in.a & sign_bit(t)) | magnitude(t, in.b); }));
  }
}

Wide pick(const Type& t, bool larger, bool nan_wins, Wide a, Wide b) {
  const bool a_nan = is_nan(t, a);
  const bool b_nan = is_nan(t, b);
  if (nan_wins ? a_nan || b_nan : a_nan && b_nan) return nan_result(t, {a, b});
  if (a_nan || b_nan) return a_nan ? b : a;
  const bool a_is_less =
      decode(t, a) == decode(t, b) ? is_negative(t, a) : decode(t, a) < decode(t, b);
  return a_is_less == larger ? b : a;
}

INSTRUCTION_TEST(Float, MinAndMax) {
  check.effort = kBrisk;
  for (const Type& t : kFloatTypes) {
    for (const Flag& ftz : optional_flag(".ftz", has_ftz_and_sat(t))) {
      for (const Flag& nan : optional_flag(".NaN", !t.is(kF64))) {
        for (const Flag& xorsign : optional_flag(".xorsign.abs", !t.is(kF64))) {
          for (const bool larger : {false, true}) {
            check(
                format("{}{}{}{}.{}", larger ? "max" : "min", ftz.name, nan.name, xorsign.name, t),
                t, {t, t}, per_element(t, [=](const Inputs& in) {
                  const Wide a = flush(t, in.a, ftz.on);
                  const Wide b = flush(t, in.b, ftz.on);
                  if (!xorsign.on) return pick(t, larger, nan.on, a, b);
                  const Wide size = pick(t, larger, nan.on, magnitude(t, a), magnitude(t, b));
                  return is_nan(t, size) ? size : size | ((a ^ b) & sign_bit(t));
                }));
          }
        }
      }
    }
  }
}

INSTRUCTION_TEST(Float, Classify) {
  // Zero counts as normal.
  using Property = std::pair<const char*, std::set<int>>;
  for (const Property& property :
       {Property{"finite", {FP_ZERO, FP_SUBNORMAL, FP_NORMAL}}, Property{"infinite", {FP_INFINITE}},
        Property{"number", {FP_ZERO, FP_SUBNORMAL, FP_NORMAL, FP_INFINITE}},
        Property{"notanumber", {FP_NAN}}, Property{"normal", {FP_ZERO, FP_NORMAL}},
        Property{"subnormal", {FP_SUBNORMAL}}}) {
    for (const Type& t : {kF32, kF64}) {
      check(format("testp.{}.{}", property.first, t), kPred, {t}, [=](const Inputs& in) {
        const double value = decode(t, in.a);
        return property.second.contains(t.is(kF32) ? std::fpclassify(static_cast<float>(value))
                                                   : std::fpclassify(value));
      });
    }
  }
}

}  // namespace
}  // namespace heddle::test
