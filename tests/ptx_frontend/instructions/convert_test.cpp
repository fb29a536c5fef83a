// Conversions.
#include <algorithm>
#include <cmath>

#include "float_oracle.h"
#include "harness.h"

namespace heddle::test {
namespace {

constexpr std::array kIntegers{kU8, kU16, kU32, kU64, kS8, kS16, kS32, kS64};
constexpr std::array kFloats{kF16, kBf16, kF32, kF64};

bool either_is(const Type& type, const Type& to, const Type& from) {
  return to.is(type) || from.is(type);
}

// .ftz applies to single-precision sources and results only.
Wide flush_single(const Type& t, Wide x, const Flag& ftz) {
  return flush(t, x, ftz.on && t.is(kF32));
}

INSTRUCTION_TEST(Convert, IntegerToInteger) {
  check.effort = kBrisk;
  for (const Type& to : kIntegers) {
    for (const Type& from : kIntegers) {
      for (const Flag& sat :
           optional_flag(".sat", from.min() < to.min() || from.max() > to.max())) {
        const std::string opcode = format("cvt{}.{}.{}", sat.name, to, from);
        const auto oracle = [=](const Inputs& in) { return sat.on ? to.clamp(in.a) : in.a; };
        check(opcode, to, {from}, oracle);
        for (const int bits : {16, 32, 64}) {
          if (bits <= std::min(to.bits, from.bits)) continue;
          check(opcode, to.in_register(std::max(bits, to.bits)),
                {from.in_register(std::max(bits, from.bits))}, oracle);
        }
      }
    }
  }
}

INSTRUCTION_TEST(Convert, IntegerToFloat) {
  check.effort = kBrisk;
  for (const Type& to : kFloats) {
    for (const Type& from : kIntegers) {
      for (const RoundingMode& mode : kRoundingModes) {
        for (const Flag& ftz : optional_flag(".ftz", to.is(kF32))) {
          for (const Flag& sat : optional_flag(".sat", !to.is(kBf16))) {
            check(format("cvt{}{}{}.{}.{}", mode.name, ftz.name, sat.name, to, from), to, {from},
                  [=](const Inputs& in) {
                    const Wide result = encode_integer(to, in.a, mode.rounding);
                    return sat.on ? saturate(to, result) : result;
                  });
          }
        }
      }
    }
  }
}

Wide to_integer(const Type& to, const Type& from, Wide x, Rounding rounding) {
  if (is_nan(from, x)) return from.bits == 64 || to.bits == 64 ? bit(to.bits - 1) : 0;
  const double whole = round_to_integer(decode(from, x), rounding);
  return to.clamp(static_cast<Wide>(std::clamp(whole, -0x1p100, 0x1p100)));
}

INSTRUCTION_TEST(Convert, FloatToInteger) {
  check.effort = kBrisk;
  for (const Type& to : kIntegers) {
    for (const Type& from : kFloats) {
      for (const RoundingMode& mode : kRoundingModes) {
        for (const Flag& ftz : optional_flag(".ftz", from.is(kF32))) {
          for (const Flag& sat : optional_flag(".sat", !from.is(kBf16))) {
            check(format("cvt{}i{}{}.{}.{}", mode.name, ftz.name, sat.name, to, from), to, {from},
                  [=](const Inputs& in) {
                    return to_integer(to, from, flush(from, in.a, ftz.on), mode.rounding);
                  });
          }
        }
      }
    }
  }
}

void check_float_to_float(Checker& check, const Type& to, const Type& from,
                          const RoundingMode& mode) {
  const bool integral = to.is(from) && !mode.name.empty();
  for (const Flag& ftz : optional_flag(".ftz", either_is(kF32, to, from))) {
    for (const Flag& sat : optional_flag(".sat", !either_is(kBf16, to, from))) {
      check(
          format("cvt{}{}{}{}.{}.{}", mode.name, integral ? "i" : "", ftz.name, sat.name, to, from),
          to, {from}, any_nan(to, [=](const Inputs& in) {
            double value = decode(from, flush_single(from, in.a, ftz));
            if (integral) value = round_to_integer(value, mode.rounding);
            const Wide result = flush_single(to, encode(to, value, mode.rounding), ftz);
            return sat.on ? saturate(to, result) : result;
          }));
    }
  }
}

INSTRUCTION_TEST(Convert, FloatToFloat) {
  for (const Type& to : kFloats) {
    for (const Type& from : kFloats) {
      if (to.bits >= from.bits) check_float_to_float(check, to, from, {""});
      // ptxas also takes a rounding, which changes nothing, on the way up from bf16.
      if (to.bits > from.bits && !from.is(kBf16)) continue;
      for (const RoundingMode& mode : kRoundingModes) check_float_to_float(check, to, from, mode);
    }
  }
}

INSTRUCTION_TEST(Convert, FloatsInWiderRegisters) {
  check.effort = kBrisk;
  for (const Type& real : {kF16, kF32, kF64}) {
    for (const Type& integer : kIntegers) {
      for (const int bits : {16, 32, 64}) {
        if (bits <= std::min(real.bits, integer.bits)) continue;
        const Type wide_real = real.in_register(std::max(bits, real.bits));
        const Type wide_integer = integer.in_register(std::max(bits, integer.bits));
        check(format("cvt.rn.{}.{}", real, integer), wide_real, {wide_integer},
              [=](const Inputs& in) { return encode_integer(real, in.a, Rounding::kNearest); });
        check(format("cvt.rzi.{}.{}", integer, real), wide_integer, {wide_real},
              [=](const Inputs& in) { return to_integer(integer, real, in.a, Rounding::kZero); });
      }
    }
  }
}

Wide limit(const Type& t, Wide x, const Flag& clamp, const Flag& finite) {
  if (finite.on && magnitude(t, x) == infinity(t)) --x;
  return clamp.on ? relu(t, x) : x;
}

INSTRUCTION_TEST(Convert, SingleToHalves) {
  for (const auto& types : {std::pair{kF16, kF16x2}, {kBf16, kBf16x2}}) {
    const Type t = types.first;
    for (const RoundingMode& mode : {kRoundingModes[0], kRoundingModes[1]}) {
      for (const Flag& clamp : optional_flag(".relu")) {
        for (const Flag& finite : optional_flag(".satfinite")) {
          const auto oracle = [=](const Inputs& in) {
            return limit(t, encode(t, decode(kF32, in.a), mode.rounding), clamp, finite);
          };
          // With .relu a NaN is the canonical one.
          const Judge judge =
              clamp.on ? [=](const Inputs& in, Wide) { return oracle(in); } : any_nan(t, oracle);
          const std::string opcode = format("cvt{}{}{}", mode.name, clamp.name, finite.name);
          check(format("{}.{}.f32", opcode, t), t, {kF32}, judge);
          check(format("{}.{}.f32", opcode, types.second), types.second, {kF32, kF32},
                [=](const Inputs& in, Wide got) {
                  return join(t, judge({in.b}, t.read(got)), judge({in.a}, got >> 16));
                });
        }
      }
    }
  }
}

// A tf32 is the upper 19 bits of an f32.
INSTRUCTION_TEST(Convert, SingleToTensorFloat) {
  constexpr Type kTf32{"tf32", Kind::kFloat, 19, 8};
  for (const RoundingMode& mode : {kRoundingModes[0], kRoundingModes[1], RoundingMode{".rna"}}) {
    const bool ties_away = mode.name == ".rna";
    for (const Flag& clamp : optional_flag(".relu", !ties_away)) {
      for (const Flag& finite : optional_flag(".satfinite")) {
        check(format("cvt{}{}{}.tf32.f32", mode.name, finite.name, clamp.name), kB32, {kF32},
              any_nan(kF32, [=](const Inputs& in) {
                // Growing by less than an f32 can show turns a tie outwards, and nothing else.
                const double value = decode(kF32, in.a) * (ties_away ? 1 + 0x1p-40 : 1);
                return limit(kTf32, encode(kTf32, value, mode.rounding), clamp, finite) << 13;
              }));
      }
    }
  }
}

double decode_fp8(const Type& type, Wide x) {
  return type.is(kE4m3) ? decode_e4m3(x) : decode(type, x);
}

// Finds the value among the midpoints of all finite neighbours. A tie goes to the even one.
Wide nearest_fp8(const Type& type, double value, const Flag& clamp) {
  static const auto midpoints = [] {
    std::array<std::vector<double>, 2> both;
    for (const Type& each : {kE4m3, kE5m2}) {
      for (int x = 0; std::isfinite(decode_fp8(each, x + 1)); ++x)
        both[each.is(kE5m2)].push_back((decode_fp8(each, x) + decode_fp8(each, x + 1)) / 2);
    }
    return both;
  }();
  if (std::isnan(value)) return 0x7F;
  if (clamp.on && std::signbit(value)) return 0;
  const std::vector<double>& steps = midpoints[type.is(kE5m2)];
  const auto above = std::lower_bound(steps.begin(), steps.end(), std::fabs(value));
  Wide x = above - steps.begin();
  if (above != steps.end() && *above == std::fabs(value)) x += x % 2;
  return std::signbit(value) ? x | 0x80 : x;
}

INSTRUCTION_TEST(Convert, Fp8) {
  for (const Type& t : {kE4m3, kE5m2}) {
    for (const Flag& clamp : optional_flag(".relu")) {
      const std::string narrowing = format("cvt.rn.satfinite{}.{}x2", clamp.name, t);
      const auto pair = [=](const Type& from, Wide high, Wide low) {
        return nearest_fp8(t, decode(from, high), clamp) << 8 |
               nearest_fp8(t, decode(from, low), clamp);
      };
      check(narrowing + ".f32", kB16, {kF32, kF32},
            [=](const Inputs& in) { return pair(kF32, in.a, in.b); });
      for (const Type& from : {kF16x2, kBf16x2}) {
        check(format("{}.{}", narrowing, from), kB16, {from}, [=](const Inputs& in) {
          return pair(from, from.element(in.a, 1), from.element(in.a, 0));
        });
      }
      // With five bits of fraction, many values are ties.
      check(
          {format("and.b32 %t32, %s0, 0xFFE0FFE0; {}.f16x2 %d0, %t32", narrowing), {kB16}, {kB32}},
          [=](const Inputs& in) { return pair(kF16, in.a >> 16 & 0xFFE0, in.a & 0xFFE0); });
      check(format("cvt.rn{}.f16x2.{}x2", clamp.name, t), kF16x2, {kB16}, [=](const Inputs& in) {
        const auto half = [&](Wide x) {
          const Wide bits = encode(kF16, decode_fp8(t, x));
          return clamp.on ? relu(kF16, bits) : bits;
        };
        return half(in.a >> 8) << 16 | half(in.a & 0xFF);
      });
    }
  }
}

INSTRUCTION_TEST(Convert, Pack) {
  for (const Kind kind : {Kind::kUnsigned, Kind::kSigned}) {
    for (const int bits : {2, 4, 8, 16}) {
      const Type t{"", kind, bits};
      const auto oracle = [=](const Inputs& in) {
        return join(t, t.clamp(in.b), join(t, t.clamp(in.a), in.c));
      };
      const std::string opcode = format("cvt.pack.sat.{}{}.s32", t.is_signed() ? 's' : 'u', bits);
      if (bits == 16) {
        check(opcode, kU32, {kS32, kS32}, oracle);
      } else {
        check(opcode + ".b32", kU32, {kS32, kS32, kB32}, oracle);
      }
    }
  }
}

}  // namespace
}  // namespace heddle::test
