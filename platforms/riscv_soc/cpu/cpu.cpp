#include "platforms/riscv_soc/cpu/cpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "platforms/host/exit_status.h"

namespace heddle::soc {
namespace {

constexpr uint64_t kQuantumCycles = 1000;
constexpr unsigned kMaxRepeatedTraps = 1000;
constexpr size_t kStackBytes = size_t{8} << 20;  // Unicorn translates code on it.

uint64_t sign_extend(uint64_t value, unsigned bytes) {
  const unsigned spare = 64 - 8 * bytes;
  return static_cast<int64_t>(value << spare) >> spare;
}

}  // namespace

Cpu::Cpu(const sc_core::sc_module_name& name, uint64_t entry, uint64_t max_instructions,
         Surroundings surroundings)
    : sc_module(name),
      surroundings_(std::move(surroundings)),
      max_instructions_(max_instructions),
      pc_(entry) {
  SC_THREAD(run);
  set_stack_size(kStackBytes);
}

void Cpu::run() {
  try {
    attach_ram();
    wait(cycle_);  // The interrupt lines take their first values.
    while (!has_ended_) {
      step();
      if (cycles_ahead_ >= kQuantumCycles) catch_up();
      check_limit();
      if (!has_ended_) take_interrupt();
    }
  } catch (const std::runtime_error& error) {
    end_run({kExitCannot, error.what()});
  }
}

void Cpu::attach_ram() {
  prepare(payload_, tlm::TLM_WRITE_COMMAND, pc_, nullptr, 0);
  tlm::tlm_dmi dmi;
  if (!socket->get_direct_mem_ptr(payload_, dmi)) {
    throw std::runtime_error(fmt::format("the CPU was refused DMI at {:#x}", pc_));
  }
  core_.emplace(dmi.get_start_address(),
                std::span(dmi.get_dmi_ptr(), dmi.get_end_address() - dmi.get_start_address() + 1));
}

// Runs to the end of the quantum, or through the first instruction that the core leaves undone.
void Cpu::step() {
  const Core::Stop stop = core_->run(pc_, kQuantumCycles - std::min(cycles_ahead_, kQuantumCycles));
  pc_ = stop.pc;
  instructions_ += stop.executed;
  cycles_ahead_ += stop.executed;
  switch (stop.reason) {
    case Core::Reason::kBudgetSpent:
      return;
    case Core::Reason::kSystemInstruction:
      return execute_system(core_->instruction_at(pc_));
    case Core::Reason::kLoad:
    case Core::Reason::kStore:
      return access_device(stop);
    case Core::Reason::kFetch:
      return take_trap(kFetchFault, stop.address);
    case Core::Reason::kException:
      return take_exception(stop.value);
  }
}

void Cpu::retire(Instruction instruction) {
  pc_ += instruction.bytes();
  ++instructions_;
  ++cycles_ahead_;
}

void Cpu::catch_up() { wait(cycle_ * static_cast<double>(std::exchange(cycles_ahead_, 0))); }

void Cpu::check_limit() {
  if (max_instructions_ == 0 || instructions_ <= max_instructions_) return;
  end_run({kExitCycleLimit,
           fmt::format("the limit of {} cycles (--max-cycles) was reached by the CPU at pc {:#x}",
                       max_instructions_, pc_)});
}

void Cpu::end_run(Ending ending) {
  has_ended_ = true;
  surroundings_.end_run(std::move(ending));
}

// Devices take neither atomic nor misaligned accesses.
void Cpu::access_device(const Core::Stop& stop) {
  const Instruction instruction = core_->instruction_at(pc_);
  if (instruction.is_atomic()) {
    return take_trap(instruction.is_load_reserved() ? kLoadFault : kStoreFault, stop.address);
  }
  const bool is_load = stop.reason == Core::Reason::kLoad;
  uint64_t value = is_load ? 0 : stop.value;
  if (stop.address % stop.bytes != 0 ||
      !transfer(is_load ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND, stop.address, stop.bytes,
                value)) {
    return take_trap(is_load ? kLoadFault : kStoreFault, stop.address);
  }
  if (is_load) {
    const Instruction::Destination to = instruction.load_destination();
    if (to.is_float) {
      core_->set_float(to.number, stop.bytes == 4 ? value | ~uint64_t{0} << 32 : value);  // Boxed.
    } else {
      core_->set_integer(to.number, to.is_signed ? sign_extend(value, stop.bytes) : value);
    }
  }
  retire(instruction);
  catch_up();  // The interrupt lines now show what the access did.
}

bool Cpu::transfer(tlm::tlm_command command, uint64_t address, unsigned bytes, uint64_t& value) {
  catch_up();
  prepare(payload_, command, address, reinterpret_cast<uint8_t*>(&value), bytes);
  sc_core::sc_time delay;
  socket->b_transport(payload_, delay);
  if (delay != sc_core::SC_ZERO_TIME) wait(delay);
  return payload_.is_response_ok();
}

void Cpu::execute_system(Instruction instruction) {
  if (instruction.is_jump_to_itself()) return sleep_until(registers_.unmasked_interrupts());
  switch (instruction.bits) {
    case Instruction::kEcall:
      return take_trap(kEnvironmentCall);
    case Instruction::kEbreak:
    case Instruction::kShortEbreak:
      return take_trap(kBreakpoint, pc_);
    case Instruction::kMret:
      return return_from_handler();
    case Instruction::kWfi:
      sleep_until(registers_.enabled_interrupts());
      break;
    default:
      if (instruction.is_fence_i()) {
        core_->forget_code();
      } else if (!instruction.is_csr_access() || !access_control_register(instruction)) {
        return take_exception(kIllegalInstruction);
      }
  }
  retire(instruction);
}

bool Cpu::access_control_register(Instruction instruction) {
  enum Operation : unsigned { kWrite = 1, kSet = 2, kClear = 3, kImmediateFlag = 4 };
  const unsigned number = instruction.csr();
  const unsigned operation = instruction.funct3() & ~kImmediateFlag;
  const bool writes = operation == kWrite || instruction.rs1() != 0;
  if (ControlRegisters::shows_the_platform(number)) catch_up();
  const ControlRegisters::Inputs inputs{
      .cycles = sc_core::sc_time_stamp().value() / cycle_.value() + cycles_ahead_,
      .instructions = instructions_,
      .time = surroundings_.read_time(),
      .pending_interrupts = pending_interrupts(),
      .float_status = core_->float_status()};
  const std::optional<uint64_t> old = registers_.read(number, inputs);
  if (!old || (writes && ControlRegisters::is_read_only(number))) return false;
  if (writes) {
    uint64_t value = (instruction.funct3() & kImmediateFlag) != 0
                         ? instruction.rs1()
                         : core_->integer(instruction.rs1());
    if (operation == kSet) value = *old | value;
    if (operation == kClear) value = *old & ~value;
    registers_.write(number, value, inputs);
    if (number == ControlRegisters::kStatus) core_->set_float_status(value);
  }
  core_->set_integer(instruction.rd(), *old);
  return true;
}

void Cpu::return_from_handler() {
  if (!registers_.returns_to_machine_mode()) {
    return end_run({kExitCannot, fmt::format("the mret at pc {:#x} leaves machine mode; user and "
                                             "supervisor modes are not supported",
                                             pc_)});
  }
  retire({Instruction::kMret});
  pc_ = registers_.leave_handler();
  first_trap_.reset();
}

uint64_t Cpu::pending_interrupts() const {
  return software_interrupt.read() << kSoftwareInterrupt |
         timer_interrupt.read() << kTimerInterrupt |
         external_interrupt.read() << kExternalInterrupt;
}

void Cpu::sleep_until(uint64_t interrupts) {
  catch_up();
  while ((pending_interrupts() & interrupts) == 0) {
    // A kernel that waits for the CPU would keep the simulation from running out of events.
    if ((surroundings_.possible_interrupts() & interrupts) == 0) return end_run(endless_sleep());
    wait(software_interrupt.posedge_event() | timer_interrupt.posedge_event() |
         external_interrupt.posedge_event());
  }
}

Ending Cpu::endless_sleep() const {
  const bool jumps = core_->instruction_at(pc_).is_jump_to_itself();
  return {kExitFailed,
          fmt::format("the CPU waits for ever in the {} at pc {:#x}: no interrupt can wake it "
                      "(mie is {:#x})",
                      jumps ? "empty loop" : "wfi", pc_, registers_.enabled_interrupts())};
}

void Cpu::take_interrupt() {
  const uint64_t ready = pending_interrupts() & registers_.unmasked_interrupts();
  for (const Interrupt interrupt : {kExternalInterrupt, kSoftwareInterrupt, kTimerInterrupt}) {
    if ((ready >> interrupt & 1) != 0) return take_trap(kInterruptFlag + interrupt);
  }
}

// Unicorn keeps mtval to itself. Of accesses to RAM, only atomic ones must be aligned.
void Cpu::take_exception(uint64_t cause) {
  const Instruction instruction = core_->instruction_at(pc_);
  if (cause == kIllegalInstruction) return take_trap(cause, instruction.bits);
  if (!instruction.is_atomic()) return take_trap(cause);
  take_trap(instruction.is_load_reserved() ? kMisalignedLoad : kMisalignedStore,
            core_->integer(instruction.rs1()));
}

void Cpu::take_trap(uint64_t cause, uint64_t value) {
  const Trap trap{cause, pc_, value};
  if (!registers_.has_handler()) {
    return end_run({kExitFailed, "a CPU trap has no handler: " + describe(trap)});
  }
  repeated_traps_ = first_trap_ && pc_ == last_trap_pc_ ? repeated_traps_ + 1 : 0;
  last_trap_pc_ = pc_;
  if (!first_trap_) first_trap_ = trap;
  if (repeated_traps_ == kMaxRepeatedTraps) {
    return end_run({kExitFailed, fmt::format("the CPU's trap handler keeps trapping: {}, after {}",
                                             describe(trap), describe(*first_trap_))});
  }
  pc_ = registers_.enter_handler(trap);
  ++cycles_ahead_;
}

}  // namespace heddle::soc
