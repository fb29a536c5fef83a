// Instructions whose result depends on the other threads of a warp or a block.
#include <algorithm>

#include "collective_check.h"

namespace heddle::test {
namespace {

// With the mask in a register, with the literal that most programs have, and in the old form.
void check_with_masks(Checker& check, Collective collective) {
  const std::string code = collective.code;
  collective.code = code + ", %members";
  check_collective(check, collective);
  collective.whole_warps = true;
  collective.code = code + ", 0xffffffff";
  check_collective(check, collective);
  if (!code.starts_with("shfl") && !code.starts_with("vote")) return;
  collective.code = replace_all(code, ".sync", "");
  check_collective(check, collective);
}

template <class Test>
uint32_t members_where(const Lane* warp, const Lane& self, const Test& test) {
  uint32_t mask = 0;
  for (int i = 0; i < 32; ++i) mask |= bit_at(self.members, i) && test(warp[i]) ? 1U << i : 0;
  return mask;
}

// The source lane, or -1 if it is out of range.
int shuffle_source(const std::string& mode, int lane, const Lane& self) {
  const int b = static_cast<int>(self.b & 31);
  const int segment = static_cast<int>(self.c >> 8 & 31);
  const int first = lane & segment;
  const int bound = first | (static_cast<int>(self.c & 31) & ~segment);
  if (mode == "up") return lane - b >= bound ? lane - b : -1;
  const int source = mode == "down" ? lane + b : mode == "bfly" ? lane ^ b : first | (b & ~segment);
  return source <= bound ? source : -1;
}

INSTRUCTION_TEST(Warp, Shuffle) {
  for (const std::string mode : {"up", "down", "bfly", "idx"}) {
    // Reading a lane that is not a member is undefined, so such a lane reads itself.
    const auto make_defined = [=](int index, Lane& self) {
      self.a += index;
      const int source = shuffle_source(mode, index, self);
      if (source >= 0 && !bit_at(self.members, source)) self.b = mode == "idx" ? index : 0;
    };
    const auto oracle = [=](bool sets_p) {
      return [=](const Lane* warp, int index, Lane& self) {
        const int source = shuffle_source(mode, index, self);
        self.d = static_cast<uint32_t>(warp[source < 0 ? index : source].a);
        if (sets_p) self.p = source >= 0 ? 1 : 0;
      };
    };
    const std::string opcode = format("shfl.sync.{}.b32", mode);
    check_with_masks(check, {opcode + " %d|%p, %a, %b, %c", oracle(true), make_defined});
    check_with_masks(
        check, {"mov.b32 %d, %a; " + opcode + " %d, %d, %b, %c", oracle(false), make_defined});
    const uint64_t control = mode == "up" ? 0x1000 : 0x101F;
    check_collective(check,
                     {format("{} %d|%p, %a, 3, {:#x}, 0xffffffff", opcode, control), oracle(true),
                      [=](int, Lane& self) {
                        self.b = 3;
                        self.c = control;
                      },
                      true});
  }
}

// The manual allows any member, and Heddle documents the lowest.
INSTRUCTION_TEST(Warp, Elect) {
  check_with_masks(check, {"elect.sync %d|%p", [](const Lane*, int index, Lane& self) {
                             for (self.d = 0; !bit_at(self.members, self.d);) ++self.d;
                             self.p = static_cast<int>(self.d) == index ? 1 : 0;
                           }});
}

INSTRUCTION_TEST(Warp, Vote) {
  for (const Flag& negated : optional_flag("!")) {
    for (const std::string mode : {"all", "any", "uni", "ballot"}) {
      const auto oracle = [=](const Lane* warp, int, Lane& self) {
        const uint32_t yes = members_where(
            warp, self, [&](const Lane& lane) { return bit_at(lane.a, 0) != negated.on; });
        if (mode == "ballot") {
          self.d = yes;
        } else {
          self.p = (mode == "any" ? yes != 0 : yes == self.members || (mode == "uni" && yes == 0))
                       ? 1
                       : 0;
        }
      };
      check_with_masks(check, {format("vote.sync.{}.{}, {}%q", mode,
                                      mode == "ballot" ? "b32 %d" : "pred %p", negated.name),
                               oracle});
    }
  }
}

INSTRUCTION_TEST(Warp, Match) {
  for (const Type& t : {kB32, kB64}) {
    const char* const source = t.is(kB32) ? "%a" : "%a64";
    const auto alike = [=](const Lane* warp, const Lane& self) {
      return members_where(warp, self,
                           [&](const Lane& lane) { return t.read(lane.a) == t.read(self.a); });
    };
    check_with_masks(check,
                     {format("match.any.sync.{} %d, {}", t, source),
                      [=](const Lane* warp, int, Lane& self) { self.d = alike(warp, self); }});
    for (const std::string results : {"%d", "%d|%p", "%d|_", "_|%p"}) {
      check_with_masks(check, {format("match.all.sync.{} {}, {}", t, results, source),
                               [=](const Lane* warp, int, Lane& self) {
                                 const bool all = alike(warp, self) == self.members;
                                 if (results.starts_with("%d")) self.d = all ? self.members : 0;
                                 if (results.ends_with("%p")) self.p = all ? 1 : 0;
                               }});
    }
  }
}

void check_redux(Checker& check, const char* operation, const Type& t,
                 Wide (*combine)(Wide, Wide)) {
  check_with_masks(check, {format("redux.sync.{}.{} %d, %a", operation, t),
                           [=](const Lane* warp, int index, Lane& self) {
                             Wide total = t.read(self.a);
                             for (int i = 0; i < 32; ++i) {
                               if (i != index && bit_at(self.members, i))
                                 total = combine(total, t.read(warp[i].a));
                             }
                             self.d = static_cast<uint32_t>(total);
                           }});
}

INSTRUCTION_TEST(Warp, Reduce) {
  for (const Type& t : {kU32, kS32}) {
    check_redux(check, "add", t, [](Wide a, Wide b) { return a + b; });
    check_redux(check, "min", t, [](Wide a, Wide b) { return std::min(a, b); });
    check_redux(check, "max", t, [](Wide a, Wide b) { return std::max(a, b); });
  }
  check_redux(check, "and", kB32, [](Wide a, Wide b) { return a & b; });
  check_redux(check, "or", kB32, [](Wide a, Wide b) { return a | b; });
  check_redux(check, "xor", kB32, [](Wide a, Wide b) { return a ^ b; });
}

INSTRUCTION_TEST(Warp, ActiveMask) {
  check_collective(check, {"activemask.b32 %d", [](const Lane* warp, int, Lane& self) {
                             self.d = 0;
                             for (int i = 0; i < 32; ++i)
                               self.d |= warp[i].members != 0 ? 1U << i : 0;
                           }});
}

// Blocks end in a partial warp unless a count is given. Their predicates are all the same, the same
// but for one, or mixed.
void check_barrier(Checker& check, const std::string& opcode, const std::string& operation,
                   const Flag& negated, const Flag& counted) {
  const uint32_t threads = counted.on ? 96 : 77;
  const std::string code = format("{} {}, 1{}, {}%q", opcode, operation == "popc" ? "%d" : "%p",
                                  counted.name, negated.name);
  Random random = seeded_by(code);
  std::vector<Lane> lanes;
  std::vector<Lane> expected;
  for (uint64_t block = 0; block < 12; ++block) {
    const uint64_t odd_thread = block % 3 == 1 ? random() % threads : threads;
    uint64_t count = 0;
    for (uint64_t thread = 0; thread < threads; ++thread) {
      const bool value =
          block % 3 == 2 ? random() % 2 == 0 : (block % 2 == 0) != (thread == odd_thread);
      lanes.push_back({~0U, value ? 1U : 0U, 0, 0, 0, 0});
      count += value != negated.on ? 1 : 0;
    }
    const bool holds = operation == "and" ? count == threads : operation == "or" && count != 0;
    expected.insert(expected.end(), threads,
                    {0, 0, 0, 0, operation == "popc" ? count : 0, holds ? 1U : 0U});
  }
  run_and_compare(check, code, Absence::kBranch, threads, lanes, expected);
}

INSTRUCTION_TEST(Warp, BarrierReductions) {
  for (const std::string operation : {"popc", "and", "or"}) {
    for (const char* const form :
         {"bar.red.#", "bar.cta.red.#", "barrier.red.#", "barrier.cta.red.#.aligned"}) {
      const std::string opcode =
          replace_all(form, "#", operation) + (operation == "popc" ? ".u32" : ".pred");
      for (const Flag& negated : optional_flag("!")) {
        for (const Flag& counted : optional_flag(", 96"))
          check_barrier(check, opcode, operation, negated, counted);
      }
    }
  }
}

}  // namespace
}  // namespace heddle::test
