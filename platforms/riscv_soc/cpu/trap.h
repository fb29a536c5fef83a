#pragma once

#include <cstdint>
#include <string>

namespace heddle::soc {

// Values of mcause.
enum Cause : uint64_t {
  kFetchFault = 1,
  kIllegalInstruction = 2,
  kBreakpoint = 3,
  kMisalignedLoad = 4,
  kLoadFault = 5,
  kMisalignedStore = 6,
  kStoreFault = 7,
  kEnvironmentCall = 11,
};

constexpr uint64_t kInterruptFlag = uint64_t{1} << 63;

// Bits of mip and mie, and the causes that go with kInterruptFlag.
enum Interrupt : unsigned { kSoftwareInterrupt = 3, kTimerInterrupt = 7, kExternalInterrupt = 11 };

struct Trap {
  uint64_t cause = 0;
  uint64_t pc = 0;
  uint64_t value = 0;  // For mtval.
};

std::string describe(const Trap& trap);

}  // namespace heddle::soc
