// Atomics and reductions. Heddle applies the lanes of one instruction in order.
#include <algorithm>

#include "access_check.h"
#include "float_oracle.h"

namespace heddle::test {
namespace {

using enum Region;

// Gives the new value from the old one in `a` and the operands in `b` and `c`.
using Update = std::function<Wide(const Inputs&, Region)>;

void check_form(Checker& check, const std::string& code, const Space& space, const Type& t,
                int result, const Update& update) {
  check_access(check, {code, space, t, 1, false, true}, [&](const LaneAccess& lane) {
    const Wide old = lane.load(t);
    lane.store(t, update({old, t.read(lane.registers[1]), t.read(lane.registers[2])}, lane.region));
    if (result >= 0) lane.registers[result] = static_cast<uint64_t>(low_bits(old, t.width()));
  });
}

void check_atomic(Checker& check, const std::string& operation, const Type& t,
                  const Update& update) {
  const char* const operands = operation == "cas" ? "[%at], %v1, %v2" : "[%at], %v1";
  for (const Space& space : {Space{".global", {kGlobal}}, Space{".shared", {kShared}, 32},
                             Space{"", {kGlobal, kShared}}}) {
    const std::string form = format("{}.{}.{}", space.qualifier, operation, t);
    check_form(check, format("atom{} %v0, {}", form, operands), space, t, 0, update);
    check_form(check, format("atom.acq_rel.sys{} %v1, {}", form, operands), space, t, 1, update);
    if (operation == "cas" || operation == "exch") {
      check_form(check, format("atom{} _, {}", form, operands), space, t, -1, update);
    } else {
      check_form(check, format("red{} {}", form, operands), space, t, -1, update);
    }
  }
}

INSTRUCTION_TEST(Atomic, Bitwise) {
  for (const Type& t : {kB32, kB64}) {
    check_atomic(check, "and", t, [](const Inputs& in, Region) { return in.a & in.b; });
    check_atomic(check, "or", t, [](const Inputs& in, Region) { return in.a | in.b; });
    check_atomic(check, "xor", t, [](const Inputs& in, Region) { return in.a ^ in.b; });
    check_atomic(check, "exch", t, [](const Inputs& in, Region) { return in.b; });
  }
  for (const Type& t : {kB16, kB32, kB64}) {
    check_atomic(check, "cas", t,
                 [](const Inputs& in, Region) { return in.a == in.b ? in.c : in.a; });
  }
}

INSTRUCTION_TEST(Atomic, Integer) {
  for (const Type& t : {kU32, kS32, kU64}) {
    check_atomic(check, "add", t, [](const Inputs& in, Region) { return in.a + in.b; });
  }
  for (const Type& t : {kU32, kS32, kU64, kS64}) {
    check_atomic(check, "min", t, [](const Inputs& in, Region) { return std::min(in.a, in.b); });
    check_atomic(check, "max", t, [](const Inputs& in, Region) { return std::max(in.a, in.b); });
  }
  check_atomic(check, "inc", kU32,
               [](const Inputs& in, Region) { return in.a >= in.b ? 0 : in.a + 1; });
  check_atomic(check, "dec", kU32,
               [](const Inputs& in, Region) { return in.a == 0 || in.a > in.b ? in.b : in.a - 1; });
}

INSTRUCTION_TEST(Atomic, Float) {
  for (const Type& t : {kF32, kF64}) {
    // Only in global memory does single precision flush subnormals.
    check_atomic(check, "add", t, [=](const Inputs& in, Region region) {
      return compute(Operation::kAdd, t, {in.a, in.b}, Rounding::kNearest,
                     t.is(kF32) && region == kGlobal);
    });
  }
  for (const Type& t : {kF16, kF16x2, kBf16, kBf16x2}) {
    const Oracle sum =
        per_element(t, [=](const Inputs& in) { return compute(Operation::kAdd, t, in); });
    check_atomic(check, "add.noftz", t, [&](const Inputs& in, Region) { return sum(in); });
  }
}

// A NaN loses to a number, and -0 is less than +0.
Wide extremum(const Type& t, bool least, Wide a, Wide b) {
  if (is_nan(t, a)) return is_nan(t, b) ? canonical_nan(t) : b;
  if (is_nan(t, b)) return a;
  const auto rank = [&](Wide x) { return is_negative(t, x) ? -1 - magnitude(t, x) : x; };
  return (rank(a) < rank(b)) == least ? a : b;
}

// Eight halves are %v0 to %v3 and then the same in reverse, whose results are dropped.
void check_vector(Checker& check, const std::string& operation, const Type& t, int count,
                  const Oracle& update) {
  const char* const values = count == 2   ? "{%v0, %v1}"
                             : count == 4 ? "{%v0, %v1, %v2, %v3}"
                                          : "{%v0, %v1, %v2, %v3, %v3, %v2, %v1, %v0}";
  for (const bool returns : {false, true}) {
    const std::string result = !returns     ? "red.global"
                               : count == 8 ? "atom {_, _, _, _, %v3, %v2, %v1, %v0},"
                                            : format("atom {},", values);
    const size_t space = std::min(result.find(' '), result.size());
    const std::string code = format("{}.{}.v{}.{}{} [%at], {}", result.substr(0, space), operation,
                                    count, t, result.substr(space), values);
    check_access(check, {code, {returns ? "" : ".global", {kGlobal}}, t, count, false, true},
                 [&](const LaneAccess& lane) {
                   for (int i = 0; i < count; ++i) {
                     uint64_t& value = lane.registers[i < 4 ? i : 7 - i];
                     const Wide old = lane.load(t, i);
                     lane.store(t, update({old, t.read(value)}), i);
                     if (returns && i >= count - 4) value = static_cast<uint64_t>(old);
                   }
                 });
  }
}

INSTRUCTION_TEST(Atomic, Vector) {
  for (const int count : {2, 4}) {
    check_vector(check, "add", kF32, count, [](const Inputs& in) {
      return compute(Operation::kAdd, kF32, in, Rounding::kNearest, true);
    });
  }
  for (const Type& t : {kF16, kF16x2, kBf16, kBf16x2}) {
    for (int count = 2; count * t.width() <= 128; count *= 2) {
      check_vector(check, "add.noftz", t, count, per_element(t, [=](const Inputs& in) {
                     return compute(Operation::kAdd, t, in);
                   }));
      for (const bool least : {false, true}) {
        check_vector(
            check, least ? "min.noftz" : "max.noftz", t, count,
            per_element(t, [=](const Inputs& in) { return extremum(t, least, in.a, in.b); }));
      }
    }
  }
}

INSTRUCTION_TEST(Atomic, ExchangeOf128Bits) {
  for (const Space& space : {Space{".global", {kGlobal}}, Space{"", {kGlobal, kShared}}}) {
    check_access(check,
                 {format("mov.b128 %t128, {{%v0, %v1}}; atom{}.exch.b128 %t128, [%at], %t128; "
                         "mov.b128 {{%v2, %v3}}, %t128",
                         space.qualifier),
                  space, kB64, 2},
                 [](const LaneAccess& lane) {
                   for (int i = 0; i < 2; ++i) {
                     lane.registers[2 + i] = static_cast<uint64_t>(lane.load(kB64, i));
                     lane.store(kB64, lane.registers[i], i);
                   }
                 });
  }
}

// Each lane has two words of its own, and expects them as they are or with one of them changed.
INSTRUCTION_TEST(Atomic, CompareAndSwapOf128Bits) {
  const std::string code = "atom.cas.b128 %old, [%row], %expected, %new";
  const std::string module = format(R"({}.entry test(.param .u64 buffer) {{
      .reg .b32 %lane; .reg .b64 %row; .reg .b128 %old, %expected, %new;
      mov.u32 %lane, %tid.x; ld.param.u64 %row, [buffer]; mad.wide.u32 %row, %lane, 48, %row;
      ld.b128 %expected, [%row+16]; ld.b128 %new, [%row+32]; {}; st.b128 [%row+16], %old; }})",
                                    kModuleHeader, code);
  Random random(4);
  std::vector<uint64_t> buffer;
  std::vector<uint64_t> expected;
  for (int lane = 0; lane < 32; ++lane) {
    const uint64_t a = random(), b = random(), c = random(), d = random();
    const bool equal = lane % 3 == 0;
    buffer.insert(buffer.end(), {a, b, a ^ (lane % 3 == 1), b ^ (lane % 3 == 2), c, d});
    expected.insert(expected.end(), {equal ? c : a, equal ? d : b, a, b, c, d});
  }
  if (check.run({code, module, 1, 32, {}, true}, buffer) && buffer != expected)
    Checker::fail(code + " left the wrong words");
}

}  // namespace
}  // namespace heddle::test
