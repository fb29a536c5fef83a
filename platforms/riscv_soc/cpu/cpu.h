#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "platforms/riscv_soc/cpu/control_registers.h"
#include "platforms/riscv_soc/cpu/core.h"
#include "platforms/riscv_soc/ending.h"
#include "tlm_adapters/endpoints.h"

namespace heddle::soc {

// One RV64GC hart in machine mode, which takes a nanosecond for each instruction. It reaches the
// RAM that holds its entry point by DMI, which must never be withdrawn, and the rest by blocking
// transport.
class Cpu : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Cpu);

  struct Surroundings {
    std::function<uint64_t()> read_time;
    // The bits of mip that could still rise while the CPU does nothing.
    std::function<uint64_t()> possible_interrupts;
    EndRun end_run;
  };

  InitiatorEndpoint<> socket{"socket"};
  sc_core::sc_in<bool> software_interrupt{"software_interrupt"};
  sc_core::sc_in<bool> timer_interrupt{"timer_interrupt"};
  sc_core::sc_in<bool> external_interrupt{"external_interrupt"};

  // It ends the run once it has executed more than `max_instructions`, unless that is 0.
  Cpu(const sc_core::sc_module_name& name, uint64_t entry, uint64_t max_instructions,
      Surroundings surroundings);

  // For a simulation that has run out of events, which it can only while the CPU sleeps.
  Ending endless_sleep() const;

 private:
  void run();
  void attach_ram();
  void step();
  void retire(Instruction instruction);
  void catch_up();
  void check_limit();
  void end_run(Ending ending);

  void access_device(const Core::Stop& stop);
  bool transfer(tlm::tlm_command command, uint64_t address, unsigned bytes, uint64_t& value);
  void execute_system(Instruction instruction);
  bool access_control_register(Instruction instruction);
  void return_from_handler();

  uint64_t pending_interrupts() const;
  void sleep_until(uint64_t interrupts);
  void take_interrupt();
  void take_exception(uint64_t cause);
  void take_trap(uint64_t cause, uint64_t value = 0);

  const Surroundings surroundings_;
  const uint64_t max_instructions_;
  const sc_core::sc_time cycle_{1, sc_core::SC_NS};
  std::optional<Core> core_;
  ControlRegisters registers_;
  tlm::tlm_generic_payload payload_;
  uint64_t pc_;
  uint64_t instructions_ = 0;
  uint64_t cycles_ahead_ = 0;  // Of the simulation's time.
  bool has_ended_ = false;

  // These tell a handler that traps for ever.
  std::optional<Trap> first_trap_;  // Since the last mret.
  uint64_t last_trap_pc_ = 0;
  unsigned repeated_traps_ = 0;
};

}  // namespace heddle::soc
