#pragma once

#include <cstdint>
#include <optional>

#include "platforms/riscv_soc/cpu/trap.h"

namespace heddle::soc {

// The CSRs of a hart that has only machine mode, but for those of floating point.
class ControlRegisters {
 public:
  // What some of them show, at the time of one access.
  struct Inputs {
    uint64_t cycles;
    uint64_t instructions;
    uint64_t time;
    uint64_t pending_interrupts;
    uint64_t float_status;
  };

  static constexpr unsigned kStatus = 0x300;

  // Whether other modules must catch up before it is read.
  static bool shows_the_platform(unsigned number);
  static bool is_read_only(unsigned number) { return number >> 10 == 3; }

  // Empty if there is no such register.
  std::optional<uint64_t> read(unsigned number, const Inputs& inputs) const;
  void write(unsigned number, uint64_t value, const Inputs& inputs);

  // The bits of mie, and those of them that mstatus lets through.
  uint64_t enabled_interrupts() const { return enabled_; }
  uint64_t unmasked_interrupts() const;

  bool has_handler() const { return vector_ > 1; }
  bool returns_to_machine_mode() const;
  // Both return the next PC.
  uint64_t enter_handler(const Trap& trap);
  uint64_t leave_handler();

 private:
  static constexpr uint64_t kMachineWasBefore = 3 << 11;  // mstatus.MPP.

  uint64_t status_ = kMachineWasBefore;
  uint64_t enabled_ = 0;
  uint64_t vector_ = 0;
  uint64_t scratch_ = 0;
  Trap trap_;
  uint64_t cycle_offset_ = 0;
  uint64_t instruction_offset_ = 0;
};

}  // namespace heddle::soc
