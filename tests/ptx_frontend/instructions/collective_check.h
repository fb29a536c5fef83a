// Compares an instruction whose result depends on other threads with an oracle.
#pragma once

#include "harness.h"

namespace heddle::test {

// One thread's record in the buffer. A thread with no members takes no part.
struct Lane {
  uint64_t members, a, b, c, d, p;
};

struct Collective {
  std::string
      code;  // Reads %a (or %a64, or its low bit %q), %b, %c and %members; writes %d and %p.
  // Sets d and p in `self`, which is lane `index` of `warp`.
  std::function<void(const Lane* warp, int index, Lane& self)> oracle;
  std::function<void(int index, Lane& self)> make_defined = [](int, Lane&) {};
  bool whole_warps = false;
};

// How the lanes without members keep away from the instruction.
enum class Absence : uint8_t { kGuard, kBranch, kExit };

// Runs `code` in blocks of `threads`, and says whether it left the expected d and p.
bool run_and_compare(Checker& check, const std::string& code, Absence absence, uint32_t threads,
                     const std::vector<Lane>& lanes, const std::vector<Lane>& expected);

// Tries many member masks and values, with each kind of absence.
void check_collective(Checker& check, const Collective& collective);

}  // namespace heddle::test
