// Integer and extended-precision arithmetic.
#include <algorithm>

#include "harness.h"

namespace heddle::test {
namespace {

// The product of two .u64 values overflows a Wide, but its 128 bits are still right.
Wide product(Wide a, Wide b) { return static_cast<Wide>(static_cast<__uint128_t>(a) * b); }

Wide product_half(const Type& type, const Inputs& in, bool high) {
  return type.read(product(in.a, in.b) >> (high ? type.bits : 0));
}

INSTRUCTION_TEST(Integer, AddAndSubtract) {
  const Oracle sum = [](const Inputs& in) { return in.a + in.b; };
  for (const Type& t : kIntegerTypes) {
    check(format("add.{}", t), t, {t, t}, sum);
    check(format("sub.{}", t), t, {t, t}, [](const Inputs& in) { return in.a - in.b; });
    check(format("sad.{}", t), t, {t, t, t},
          [](const Inputs& in) { return in.c + (in.a < in.b ? in.b - in.a : in.a - in.b); });
  }
  for (const Type& t : {kU16x2, kS16x2}) check(format("add.{}", t), t, {t, t}, per_element(t, sum));
  check("add.sat.s32", kS32, {kS32, kS32},
        [](const Inputs& in) { return kS32.clamp(in.a + in.b); });
  check("sub.sat.s32", kS32, {kS32, kS32},
        [](const Inputs& in) { return kS32.clamp(in.a - in.b); });
}

INSTRUCTION_TEST(Integer, Multiply) {
  for (const Type& t : kIntegerTypes) {
    for (const bool high : {false, true}) {
      const char* const mode = high ? "hi" : "lo";
      const auto oracle = [=](const Inputs& in) { return product_half(t, in, high) + in.c; };
      check(format("mul.{}.{}", mode, t), t, {t, t}, oracle);
      check(format("mad.{}.{}", mode, t), t, {t, t, t}, oracle);
    }
  }
  for (const auto& [t, wide] : {std::pair{kU16, kU32}, {kS16, kS32}, {kU32, kU64}, {kS32, kS64}}) {
    const auto oracle = [](const Inputs& in) { return in.a * in.b + in.c; };
    check(format("mul.wide.{}", t), wide, {t, t}, oracle);
    check(format("mad.wide.{}", t), wide, {t, t, wide}, oracle);
  }
  check("mad.hi.sat.s32", kS32, {kS32, kS32, kS32},
        [](const Inputs& in) { return kS32.clamp(product_half(kS32, in, true) + in.c); });
}

// The steps of an address, which lowering may join into one.
INSTRUCTION_TEST(Integer, WideningThenAdding) {
  for (const char* const sum : {"%d0, #, %s0", "%d0, %s0, #"}) {
    for (const Type& t : {kU16, kS16, kU32, kS32}) {
      const Type wide = t.bits == 16 ? kS32 : kS64;
      const std::string scratch = format("%t{}", wide.bits);
      const std::string add = format("add.{} {}", wide, replace_all(sum, "#", scratch));
      check({format("mul.wide.{} {}, %s1, %s2; {}", t, scratch, add), {wide}, {wide, t, t}},
            [](const Inputs& in) { return in.a + in.b * in.c; });
      for (const char sign : {'u', 's'}) {
        for (const Type& source : {t, t.in_register(64)}) {
          check({format("cvt.{}{}.{} {}, %s1; {}", sign, wide.bits, t, scratch, add),
                 {wide},
                 {wide, source}},
                [](const Inputs& in) { return in.a + in.b; });
        }
      }
    }
  }
}

INSTRUCTION_TEST(Integer, Multiply24) {
  for (const Type& t : {kU32, kS32}) {
    const Type narrow_type{"", t.kind, 24};
    for (const bool high : {false, true}) {
      const char* const mode = high ? "hi" : "lo";
      const auto oracle = [=](const Inputs& in) {
        return (narrow_type.read(in.a) * narrow_type.read(in.b) >> (high ? 16 : 0)) + in.c;
      };
      check(format("mul24.{}.{}", mode, t), t, {t, t}, oracle);
      check(format("mad24.{}.{}", mode, t), t, {t, t, t}, oracle);
      if (!high || !t.is_signed()) continue;
      check("mad24.hi.sat.s32", t, {t, t, t},
            [=](const Inputs& in) { return t.clamp(oracle(in)); });
    }
  }
}

// The manual leaves division by zero open; Heddle gives all ones.
INSTRUCTION_TEST(Integer, Divide) {
  for (const Type& t : kIntegerTypes) {
    check(format("div.{}", t), t, {t, t},
          [](const Inputs& in) { return in.b == 0 ? -1 : in.a / in.b; });
    check(format("rem.{}", t), t, {t, t},
          [](const Inputs& in) { return in.b == 0 ? -1 : in.a % in.b; });
  }
}

INSTRUCTION_TEST(Integer, Sign) {
  for (const Type& t : {kS16, kS32, kS64}) {
    check(format("abs.{}", t), t, {t}, [](const Inputs& in) { return in.a < 0 ? -in.a : in.a; });
    check(format("neg.{}", t), t, {t}, [](const Inputs& in) { return -in.a; });
  }
}

INSTRUCTION_TEST(Integer, MinAndMax) {
  for (const Type& t : {kU16, kU32, kU64, kS16, kS32, kS64, kU16x2, kS16x2}) {
    for (const Flag& relu : optional_flag(".relu", t.is(kS32) || t.is(kS16x2))) {
      const Wide floor = relu.on ? 0 : t.min();
      check(format("min{}.{}", relu.name, t), t, {t, t}, per_element(t, [=](const Inputs& in) {
              return std::max(std::min(in.a, in.b), floor);
            }));
      check(format("max{}.{}", relu.name, t), t, {t, t}, per_element(t, [=](const Inputs& in) {
              return std::max(std::max(in.a, in.b), floor);
            }));
    }
  }
}

INSTRUCTION_TEST(Integer, DotProducts) {
  for (const Type& a : {kU32, kS32}) {
    for (const Type& b : {kU32, kS32}) {
      const auto dot = [=](int a_bits, int first_byte) {
        return [=](const Inputs& in) {
          Wide sum = in.c;
          for (int i = 0; i < 32 / a_bits; ++i) {
            sum += Type{"", a.kind, a_bits}.element(in.a, i) *
                   Type{"", b.kind, 8}.element(in.b, first_byte + i);
          }
          return sum;
        };
      };
      check(format("dp4a.{}.{}", a, b), kS32, {a, b, kS32}, dot(8, 0));
      check(format("dp2a.lo.{}.{}", a, b), kS32, {a, b, kS32}, dot(16, 0));
      check(format("dp2a.hi.{}.{}", a, b), kS32, {a, b, kS32}, dot(16, 2));
    }
  }
}

// Sets the flag from the last source, runs the instruction, and reads the flag into result 1.
// `exact` gives the unsigned result in full, from the sources and the flag that is taken in.
void check_carry(Checker& check, const std::string& opcode, const std::string& mode, const Type& t,
                 const std::function<Wide(const Inputs&, Wide flag)>& exact) {
  const bool borrows = opcode == "sub";
  std::vector<Type> sources(opcode == "mad" ? 3 : 2, t);
  const size_t last = sources.size();
  sources.push_back(kU32.up_to(1));
  const std::string set_flag = borrows ? format("sub.cc.u32 %t32, 0, %s{}", last)
                                       : format("add.cc.u32 %t32, %s{}, 0xffffffff", last);
  const char* const operands = last == 3 ? "%d0, %s0, %s1, %s2" : "%d0, %s0, %s1";
  const char* const read_flag = borrows ? "subc.u32 %d1, 0, 0" : "addc.u32 %d1, 0, 0";
  for (const auto& in_and_out : {std::pair{false, true}, {true, false}, {true, true}}) {
    const bool takes = in_and_out.first;
    const bool gives = in_and_out.second;
    check({format("{}; {}{}{}{}.{} {}; {}", set_flag, opcode, takes ? "c" : "", mode,
                  gives ? ".cc" : "", t, operands, read_flag),
           {t, kU32},
           sources},
          [=](const Inputs& in) {
            const Wide result = exact(in, takes ? in[last] : 0);
            const Wide flag = gives ? (result >> t.bits != 0 ? 1 : 0) : in[last];
            return join(t, result, low_bits(borrows ? -flag : flag, 32));
          });
  }
}

INSTRUCTION_TEST(Integer, Carries) {
  check.effort.crossed = 8192;
  for (const Type& t : {kU32, kS32, kU64, kS64}) {
    const auto bits = [=](Wide value) { return low_bits(value, t.bits); };
    check_carry(check, "add", "", t,
                [=](const Inputs& in, Wide flag) { return bits(in.a) + bits(in.b) + flag; });
    check_carry(check, "sub", "", t,
                [=](const Inputs& in, Wide flag) { return bits(in.a) - bits(in.b) - flag; });
    for (const bool high : {false, true}) {
      check_carry(check, "mad", high ? ".hi" : ".lo", t, [=](const Inputs& in, Wide flag) {
        return bits(product_half(t, in, high)) + bits(in.c) + flag;
      });
    }
  }
}

INSTRUCTION_TEST(Integer, SkippedLanesKeepTheirCarry) {
  check({"add.cc.u32 %t32, %s2, 0xffffffff; @%s3 add.cc.u32 %t32, %s0, %s1; addc.u32 %d0, 0, 0",
         {kU32},
         {kU32, kU32, kU32.up_to(1), kPred}},
        [](const Inputs& in) { return in.d != 0 ? (in.a + in.b) >> 32 : in.c; });
}

}  // namespace
}  // namespace heddle::test
