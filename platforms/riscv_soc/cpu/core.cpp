#include "platforms/riscv_soc/cpu/core.h"

#include <fmt/core.h>
#include <unicorn/unicorn.h>

#include <cstring>
#include <stdexcept>

namespace heddle::soc {
namespace {

constexpr uint64_t kFloatStatus = 3 << 13;

void check(uc_err error) {
  if (error != UC_ERR_OK) throw std::runtime_error(fmt::format("Unicorn: {}", uc_strerror(error)));
}

bool is_left_to_the_cpu(Instruction instruction) {
  return (instruction.is_system() && !instruction.is_float_csr_access()) ||
         instruction.bits == Instruction::kShortEbreak || instruction.is_fence_i() ||
         instruction.is_jump_to_itself();
}

}  // namespace

struct Core::Hooks {
  static void before_instruction(uc_engine* /*engine*/, uint64_t pc, uint32_t /*bytes*/,
                                 Core* core) {
    if (core->begun_ == core->budget_) return core->stop({Reason::kBudgetSpent, pc});
    if (is_left_to_the_cpu(core->instruction_at(pc))) {
      return core->stop({Reason::kSystemInstruction, pc});
    }
    core->last_pc_ = pc;
    ++core->begun_;
  }

  static bool outside_ram(uc_engine* /*engine*/, uc_mem_type type, uint64_t address, int bytes,
                          int64_t value, Core* core) {
    if (type == UC_MEM_FETCH_UNMAPPED) {
      core->stop({Reason::kFetch, core->read(UC_RISCV_REG_PC), address});
    } else {
      core->stop({type == UC_MEM_READ_UNMAPPED ? Reason::kLoad : Reason::kStore, core->last_pc_,
                  address, static_cast<unsigned>(bytes), static_cast<uint64_t>(value)});
    }
    return false;
  }

  // Unicorn has added 4 to the PC, whatever the instruction's length.
  static void exception(uc_engine* /*engine*/, uint32_t cause, Core* core) {
    core->stop({Reason::kException, core->read(UC_RISCV_REG_PC) - 4, 0, 0, cause});
  }

  template <class Function>
  static void add(Core& core, int type, Function* function) {
    uc_hook hook;
    check(uc_hook_add(core.engine_.get(), &hook, type, reinterpret_cast<void*>(function), &core, 1,
                      0));
  }
};

void Core::Close::operator()(uc_struct* engine) const { uc_close(engine); }

Core::Core(uint64_t ram_address, std::span<uint8_t> ram) : ram_address_(ram_address), ram_(ram) {
  uc_engine* engine = nullptr;
  check(uc_open(UC_ARCH_RISCV, UC_MODE_RISCV64, &engine));
  engine_.reset(engine);
  check(uc_mem_map_ptr(engine, ram_address, ram.size(), UC_PROT_ALL, ram.data()));
  check(uc_ctl_exits_enable(engine));  // With no exit listed, no address ends a run.
  Hooks::add(*this, UC_HOOK_CODE, Hooks::before_instruction);
  Hooks::add(*this, UC_HOOK_MEM_UNMAPPED, Hooks::outside_ram);
  Hooks::add(*this, UC_HOOK_INTR, Hooks::exception);
}

Core::Stop Core::run(uint64_t pc, uint64_t budget) {
  budget_ = budget;
  begun_ = 0;
  stop_.reset();
  const uc_err error = uc_emu_start(engine_.get(), pc, 0, 0, 0);
  if (!stop_) {
    throw std::runtime_error(
        fmt::format("Unicorn stopped at pc {:#x}: {}", last_pc_, uc_strerror(error)));
  }
  return *stop_;
}

void Core::stop(const Stop& why) {
  uc_emu_stop(engine_.get());
  if (stop_) return;
  stop_ = why;
  const bool had_begun = why.reason != Reason::kBudgetSpent && begun_ != 0 && why.pc == last_pc_;
  stop_->executed = begun_ - (had_begun ? 1 : 0);
}

Instruction Core::instruction_at(uint64_t pc) const {
  const uint64_t offset = pc - ram_address_;
  Instruction instruction;
  if (offset <= ram_.size() - 4) {
    std::memcpy(&instruction.bits, &ram_[offset], 4);
  } else if (offset == ram_.size() - 2) {
    std::memcpy(&instruction.bits, &ram_[offset], 2);
  }
  if (instruction.is_compressed()) instruction.bits &= 0xFFFF;
  return instruction;
}

uint64_t Core::read(int id) const {
  uint64_t value = 0;
  uc_reg_read(engine_.get(), id, &value);
  return value;
}

void Core::write(int id, uint64_t value) { check(uc_reg_write(engine_.get(), id, &value)); }

uint64_t Core::integer(unsigned number) const { return read(UC_RISCV_REG_X0 + number); }

void Core::set_integer(unsigned number, uint64_t value) {
  if (number != 0) write(UC_RISCV_REG_X0 + number, value);
}

void Core::set_float(unsigned number, uint64_t bits) {
  write(UC_RISCV_REG_F0 + number, bits);
  set_float_status(kFloatStatus);  // Dirty.
}

uint64_t Core::float_status() const { return read(UC_RISCV_REG_MSTATUS) & kFloatStatus; }

void Core::set_float_status(uint64_t mstatus) {
  write(UC_RISCV_REG_MSTATUS, mstatus & kFloatStatus);
}

void Core::forget_code() {
  check(uc_ctl_remove_cache(engine_.get(), ram_address_, ram_address_ + ram_.size()));
}

}  // namespace heddle::soc
