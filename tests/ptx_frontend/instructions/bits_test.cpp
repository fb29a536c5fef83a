// Logic, shifts, bit fields and moves. The oracles go one bit at a time.
#include <algorithm>

#include "harness.h"

namespace heddle::test {
namespace {

template <class BitAt>
Wide from_bits(int count, const BitAt& is_set) {
  Wide value = 0;
  for (int i = 0; i < count; ++i) value |= is_set(i) ? bit(i) : 0;
  return value;
}

int highest_one(Wide value) {
  int position = -1;
  for (; value != 0; value >>= 1) ++position;
  return position;
}

int limited(Wide count, bool clamp) {
  return static_cast<int>(clamp ? std::min<Wide>(count, 32) : count % 32);
}

INSTRUCTION_TEST(Bits, Logic) {
  for (const Type& t : {kPred, kB16, kB32, kB64}) {
    check(format("and.{}", t), t, {t, t}, [](const Inputs& in) { return in.a & in.b; });
    check(format("or.{}", t), t, {t, t}, [](const Inputs& in) { return in.a | in.b; });
    check(format("xor.{}", t), t, {t, t}, [](const Inputs& in) { return in.a ^ in.b; });
    check(format("not.{}", t), t, {t}, [](const Inputs& in) { return ~in.a; });
    if (t.is(kPred)) continue;
    check(format("cnot.{}", t), t, {t}, [](const Inputs& in) { return in.a == 0; });
  }
  check({"and.pred %d0, !%s0, %s1", {kPred}, {kPred, kPred}},
        [](const Inputs& in) { return ~in.a & in.b; });
  check({"or.pred %d0, %s0, !%s1", {kPred}, {kPred, kPred}},
        [](const Inputs& in) { return in.a | ~in.b; });
  check({"xor.pred %d0, %s0, 1", {kPred}, {kPred}}, [](const Inputs& in) { return ~in.a; });
}

INSTRUCTION_TEST(Bits, LookUpTables) {
  check.effort = kLight;
  for (int table = 0; table < 256; ++table) {
    const auto look_up = [=](const Inputs& in) {
      return from_bits(32, [&](int i) {
        return bit_at(table, 4 * bit_at(in.a, i) + 2 * bit_at(in.b, i) + bit_at(in.c, i));
      });
    };
    check({format("lop3.b32 %d0, %s0, %s1, %s2, {}", table), {kB32}, {kB32, kB32, kB32}}, look_up);
    if (table % 32 != 0) continue;
    for (const bool both : {false, true}) {
      const auto test = [=](const Inputs& in) {
        return both ? look_up(in) != 0 && in.d != 0 : look_up(in) != 0 || in.d != 0;
      };
      const auto code = [&](const char* results) {
        return format("lop3.{}.b32 {}, %s0, %s1, %s2, {}, %s3", both ? "and" : "or", results,
                      table);
      };
      check({code("%d0|%d1"), {kB32, kPred}, {kB32, kB32, kB32, kPred}},
            [=](const Inputs& in) { return join(kB32, look_up(in), test(in)); });
      check({code("_|%d0"), {kPred}, {kB32, kB32, kB32, kPred}}, test);
    }
  }
}

INSTRUCTION_TEST(Bits, Shifts) {
  for (const Type& t : {kB16, kB32, kB64, kU16, kU32, kU64, kS16, kS32, kS64}) {
    check(format("shr.{}", t), t, {t, kCount},
          [=](const Inputs& in) { return in.a >> std::min<Wide>(in.b, t.bits); });
    if (t.kind != Kind::kBits) continue;
    check(format("shl.{}", t), t, {t, kCount},
          [=](const Inputs& in) { return in.b < t.bits ? in.a << in.b : 0; });
  }
  for (const bool clamp : {false, true}) {
    const char* const mode = clamp ? "clamp" : "wrap";
    check(format("shf.l.{}.b32", mode), kB32, {kB32, kB32, kCount},
          [=](const Inputs& in) { return join(kB32, in.a, in.b) << limited(in.c, clamp) >> 32; });
    check(format("shf.r.{}.b32", mode), kB32, {kB32, kB32, kCount},
          [=](const Inputs& in) { return join(kB32, in.a, in.b) >> limited(in.c, clamp); });
  }
}

INSTRUCTION_TEST(Bits, CountAndFind) {
  for (const Type& t : {kB32, kB64}) {
    check(format("popc.{}", t), kU32, {t}, [=](const Inputs& in) {
      int ones = 0;
      for (int i = 0; i < t.bits; ++i) ones += bit_at(in.a, i) ? 1 : 0;
      return ones;
    });
    check(format("clz.{}", t), kU32, {t},
          [=](const Inputs& in) { return t.bits - 1 - highest_one(in.a); });
    check(format("brev.{}", t), t, {t}, [=](const Inputs& in) {
      return from_bits(t.bits, [&](int i) { return bit_at(in.a, t.bits - 1 - i); });
    });
  }
  for (const Type& t : {kU32, kU64, kS32, kS64}) {
    for (const Flag& shift : optional_flag(".shiftamt")) {
      check(format("bfind{}.{}", shift.name, t), kU32, {t}, [=](const Inputs& in) {
        const int found = highest_one(in.a < 0 ? ~in.a : in.a);
        return shift.on && found >= 0 ? t.bits - 1 - found : found;
      });
    }
  }
  for (const Type& offset : {kS32.up_to(33), kS32}) {
    check("fns.b32", kB32, {kB32, kU32.up_to(31), offset}, [](const Inputs& in) -> Wide {
      if (in.c == 0) return bit_at(in.a, static_cast<int>(in.b)) ? in.b : -1;
      const int step = in.c > 0 ? 1 : -1;
      Wide wanted = in.c * step;
      for (int i = static_cast<int>(in.b); i >= 0 && i < 32; i += step) {
        if (bit_at(in.a, i) && --wanted == 0) return i;
      }
      return -1;
    });
  }
}

INSTRUCTION_TEST(Bits, Fields) {
  for (const Type& t : {kU32, kU64, kS32, kS64}) {
    check(format("bfe.{}", t), t, {t, kField, kField}, [=](const Inputs& in) {
      const int start = static_cast<int>(in.b & 0xFF);
      const int length = static_cast<int>(in.c & 0xFF);
      const bool sign =
          t.is_signed() && length != 0 && bit_at(in.a, std::min(start + length, t.bits) - 1);
      return from_bits(t.bits, [&](int i) {
        return i < length && start + i < t.bits ? bit_at(in.a, start + i) : sign;
      });
    });
  }
  for (const Type& t : {kB32, kB64}) {
    check(format("bfi.{}", t), t, {t, t, kField, kField}, [=](const Inputs& in) {
      const int start = static_cast<int>(in.c & 0xFF);
      return from_bits(t.bits, [&](int i) {
        return i >= start && i - start < (in.d & 0xFF) ? bit_at(in.a, i - start) : bit_at(in.b, i);
      });
    });
  }
  for (const bool clamp : {false, true}) {
    const char* const mode = clamp ? "clamp" : "wrap";
    for (const Type& t : {kU32, kS32}) {
      check(format("szext.{}.{}", mode, t), t, {t, kCount}, [=](const Inputs& in) {
        const int bits = limited(in.b, clamp);
        return bits == 0 ? 0 : Type{"", t.kind, bits}.read(in.a);
      });
    }
    check(format("bmsk.{}.b32", mode), kB32, {kCount, kCount}, [=](const Inputs& in) {
      return (bit(limited(in.b, clamp)) - 1) << limited(in.a, clamp);
    });
  }
}

Wide permute(const Inputs& in, Wide selectors) {
  return from_bits(32, [&](int i) {
    const int selector = static_cast<int>(selectors >> (i / 8 * 4) & 15);
    return bit_at(join(kB32, in.a, in.b), selector % 8 * 8 + (selector < 8 ? i % 8 : 7));
  });
}

INSTRUCTION_TEST(Bits, Permute) {
  check("prmt.b32", kB32, {kB32, kB32, kB32}, [](const Inputs& in) { return permute(in, in.c); });
  // The manual's table, with each row as the selectors of the general form.
  using Mode = std::pair<const char*, std::array<int, 4>>;
  for (const Mode& mode : {Mode{"f4e", {0x3210, 0x4321, 0x5432, 0x6543}},
                           Mode{"b4e", {0x5670, 0x6701, 0x7012, 0x0123}},
                           Mode{"rc8", {0x0000, 0x1111, 0x2222, 0x3333}},
                           Mode{"ecl", {0x3210, 0x3211, 0x3222, 0x3333}},
                           Mode{"ecr", {0x0000, 0x1110, 0x2210, 0x3210}},
                           Mode{"rc16", {0x1010, 0x3232, 0x1010, 0x3232}}}) {
    check(format("prmt.b32.{}", mode.first), kB32, {kB32, kB32, kB32}, [=](const Inputs& in) {
      return permute(in, mode.second[static_cast<size_t>(in.c & 3)]);
    });
  }
}

INSTRUCTION_TEST(Bits, Move) {
  const auto same = [](const Inputs& in) { return in.a; };
  for (const Type& t : kScalarTypes) check(format("mov.{}", t), t, {t}, same);
  check("mov.pred", kPred, {kPred}, same);
  for (const Type& t : {kU16, kF32, kB64}) {
    check({format("mov.v2.{} {{%d0, %d1}}, {{%s0, %s1}}", t), {t, t}, {t, t}},
          [=](const Inputs& in) { return join(t, in.a, in.b); });
  }
  for (const int value : {0, 1, -1}) {
    check({format("mov.pred %d0, {}", value), {kPred}, {}}, [=](const Inputs&) { return value; });
  }
}

INSTRUCTION_TEST(Bits, PackAndUnpack) {
  check.effort = kBrisk;
  for (const Type& part : {kB8, kB16, kB32, kB64}) {
    for (const int count : {2, 4}) {
      const int bits = part.bits * count;
      if (bits > 128) continue;
      const std::vector<Type> parts(count, part);
      const char* const sources = count == 2 ? "{%s0, %s1}" : "{%s0, %s1, %s2, %s3}";
      const char* const results = count == 2 ? "{%d0, %d1}" : "{%d0, %d1, %d2, %d3}";
      const auto pack = [=](const Inputs& in) {
        return join(part, in.a, count == 2 ? in.b : join(part, in.b, join(part, in.c, in.d)));
      };
      if (bits == 128) {
        check({format("mov.b128 %t128, {}; mov.b128 {{%d0, %d1}}, %t128", sources),
               {kB64, kB64},
               parts},
              pack);
        check({format("mov.b128 %t128, {{%s0, %s1}}; mov.b128 {}, %t128", results),
               parts,
               {kB64, kB64}},
              [](const Inputs& in) { return join(kB64, in.a, in.b); });
        continue;
      }
      const Type whole = bits == 16 ? kB16 : bits == 32 ? kB32 : kB64;
      check({format("mov.{} %d0, {}", whole, sources), {whole}, parts}, pack);
      check({format("mov.{} {}, %s0", whole, results), parts, {whole}},
            [](const Inputs& in) { return in.a; });
      check({format("mov.{} {}, %s0", whole, count == 2 ? "{_, %d0}" : "{_, %d0, _, _}"),
             {part},
             {whole}},
            [=](const Inputs& in) { return in.a >> part.bits; });
    }
  }
}

}  // namespace
}  // namespace heddle::test
