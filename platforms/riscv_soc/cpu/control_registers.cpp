#include "platforms/riscv_soc/cpu/control_registers.h"

#include <string_view>

namespace heddle::soc {
namespace {

enum Number : unsigned {
  kMisa = 0x301,
  kMie = 0x304,
  kMtvec = 0x305,
  kMcountinhibit = 0x320,
  kMscratch = 0x340,
  kMepc = 0x341,
  kMcause = 0x342,
  kMtval = 0x343,
  kMip = 0x344,
  kMcycle = 0xB00,
  kMinstret = 0xB02,
  kCycle = 0xC00,
  kTime = 0xC01,
  kInstret = 0xC02,
};

// Of mstatus: MIE, MPIE, FS and SD.
constexpr uint64_t kInterruptsOn = 1 << 3;
constexpr uint64_t kInterruptsWereOn = 1 << 7;
constexpr uint64_t kFloatsDirty = 3 << 13;
constexpr uint64_t kSomethingDirty = uint64_t{1} << 63;

constexpr uint64_t kAllInterrupts =
    1 << kSoftwareInterrupt | 1 << kTimerInterrupt | 1 << kExternalInterrupt;

constexpr uint64_t isa() {
  uint64_t bits = uint64_t{2} << 62;  // RV64.
  for (const char letter : std::string_view("IMAFDC")) bits |= 1 << (letter - 'A');
  return bits;
}

bool is_always_zero(unsigned number) {
  const auto within = [number](unsigned first, unsigned last) {
    return number >= first && number <= last;
  };
  const bool is_identity = within(0xF11, 0xF15);
  const bool is_of_counters =
      number == kMcountinhibit || within(0x323, 0x33F) || within(0xB03, 0xB1F);
  const bool is_of_pmp = (within(0x3A0, 0x3AE) && number % 2 == 0) || within(0x3B0, 0x3EF);
  return is_identity || is_of_counters || is_of_pmp;
}

}  // namespace

bool ControlRegisters::shows_the_platform(unsigned number) {
  return number == kMip || number == kTime;
}

std::optional<uint64_t> ControlRegisters::read(unsigned number, const Inputs& inputs) const {
  switch (number) {
    case kStatus:
      return status_ | inputs.float_status |
             (inputs.float_status == kFloatsDirty ? kSomethingDirty : 0);
    case kMisa:
      return isa();
    case kMie:
      return enabled_;
    case kMtvec:
      return vector_;
    case kMscratch:
      return scratch_;
    case kMepc:
      return trap_.pc;
    case kMcause:
      return trap_.cause;
    case kMtval:
      return trap_.value;
    case kMip:
      return inputs.pending_interrupts;
    case kMcycle:
    case kCycle:
      return inputs.cycles + cycle_offset_;
    case kMinstret:
    case kInstret:
      return inputs.instructions + instruction_offset_;
    case kTime:
      return inputs.time;
    default:
      return is_always_zero(number) ? std::optional<uint64_t>(0) : std::nullopt;
  }
}

void ControlRegisters::write(unsigned number, uint64_t value, const Inputs& inputs) {
  switch (number) {
    case kStatus:
      status_ = value & (kInterruptsOn | kInterruptsWereOn | kMachineWasBefore);
      break;
    case kMie:
      enabled_ = value & kAllInterrupts;
      break;
    case kMtvec:
      if (value % 4 < 2) vector_ = value;  // The other modes are reserved.
      break;
    case kMscratch:
      scratch_ = value;
      break;
    case kMepc:
      trap_.pc = value & ~uint64_t{1};
      break;
    case kMcause:
      trap_.cause = value;
      break;
    case kMtval:
      trap_.value = value;
      break;
    // The next instruction reads what was written.
    case kMcycle:
      cycle_offset_ = value - inputs.cycles - 1;
      break;
    case kMinstret:
      instruction_offset_ = value - inputs.instructions - 1;
      break;
    default:
      break;
  }
}

uint64_t ControlRegisters::unmasked_interrupts() const {
  return (status_ & kInterruptsOn) != 0 ? enabled_ : 0;
}

bool ControlRegisters::returns_to_machine_mode() const {
  return (status_ & kMachineWasBefore) == kMachineWasBefore;
}

uint64_t ControlRegisters::enter_handler(const Trap& trap) {
  trap_ = trap;
  status_ = kMachineWasBefore | ((status_ & kInterruptsOn) != 0 ? kInterruptsWereOn : 0);
  const bool is_vectored = vector_ % 4 == 1 && (trap.cause & kInterruptFlag) != 0;
  return vector_ / 4 * 4 + (is_vectored ? 4 * (trap.cause - kInterruptFlag) : 0);
}

uint64_t ControlRegisters::leave_handler() {
  status_ = kMachineWasBefore | kInterruptsWereOn |
            ((status_ & kInterruptsWereOn) != 0 ? kInterruptsOn : 0);
  return trap_.pc;
}

}  // namespace heddle::soc
