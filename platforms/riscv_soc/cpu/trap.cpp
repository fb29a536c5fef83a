#include "platforms/riscv_soc/cpu/trap.h"

#include <fmt/core.h>

namespace heddle::soc {
namespace {

std::string name_cause(const Trap& trap) {
  switch (trap.cause) {
    case kFetchFault:
      return "instruction access fault";
    case kIllegalInstruction:
      return fmt::format("illegal instruction {:#x}", trap.value);
    case kBreakpoint:
      return "breakpoint";
    case kMisalignedLoad:
      return fmt::format("misaligned load from {:#x}", trap.value);
    case kLoadFault:
      return fmt::format("load access fault on {:#x}", trap.value);
    case kMisalignedStore:
      return fmt::format("misaligned store to {:#x}", trap.value);
    case kStoreFault:
      return fmt::format("store access fault on {:#x}", trap.value);
    case kEnvironmentCall:
      return "environment call";
    case kInterruptFlag + kSoftwareInterrupt:
      return "software interrupt";
    case kInterruptFlag + kTimerInterrupt:
      return "timer interrupt";
    case kInterruptFlag + kExternalInterrupt:
      return "external interrupt";
    default:
      return "exception";
  }
}

}  // namespace

std::string describe(const Trap& trap) {
  return fmt::format("{} (mcause {:#x}) at pc {:#x}", name_cause(trap), trap.cause, trap.pc);
}

}  // namespace heddle::soc
