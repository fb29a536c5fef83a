// Compares one memory instruction with an oracle, over many patterns of addresses and lanes.
#pragma once

#include "harness.h"

namespace heddle::test {

enum class Region : uint8_t { kGlobal, kShared, kLocal, kConstant };

// A way to reach memory: an instruction's qualifier, and the regions that lanes point into.
struct Space {
  std::string qualifier;  // Empty for generic addresses.
  std::vector<Region> regions;
  int address_bits = 64;
};

// One lane's view of an access.
struct LaneAccess {
  Region region = Region::kGlobal;
  uint8_t* memory = nullptr;
  uint64_t* registers = nullptr;

  Wide load(const Type& type, int element = 0) const;
  void store(const Type& type, Wide value, int element = 0) const;
};

struct Access {
  std::string code;  // Uses [%at], %v0 to %v3 and the scratch register %t128.
  Space space;
  Type type;  // Of the registers and of the elements in memory.
  int elements = 1;
  bool uniform_only = false;
  // Puts edge values in memory and in %v1, and often the same one in both.
  bool computes = false;
};

// The oracle is applied to the active lanes in order. All registers and memory must then match.
void check_access(Checker& check, const Access& access,
                  const std::function<void(const LaneAccess&)>& oracle);

}  // namespace heddle::test
