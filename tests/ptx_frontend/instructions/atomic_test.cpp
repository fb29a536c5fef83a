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

}  // namespace
}  // namespace heddle::test
