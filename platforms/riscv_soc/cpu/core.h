#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "platforms/riscv_soc/cpu/instruction.h"

struct uc_struct;

namespace heddle::soc {

// Unicorn, kept to unprivileged instructions on one block of RAM. It stops before anything else,
// because it would take no interrupt, bypass mtvec, split 64-bit device accesses, and read the
// host's clock for mcycle. Failures of Unicorn itself throw std::runtime_error.
class Core {
 public:
  enum class Reason : uint8_t {
    kBudgetSpent,
    kSystemInstruction,  // Also fence.i, and a jump to itself.
    kLoad,               // From outside RAM, as are the next two.
    kStore,
    kFetch,
    kException,
  };

  // The instruction at `pc` has not been executed.
  struct Stop {
    Reason reason;
    uint64_t pc;
    uint64_t address = 0;
    unsigned bytes = 0;
    uint64_t value = 0;  // What a store writes, or an exception's cause.
    uint64_t executed = 0;
  };

  Core(uint64_t ram_address, std::span<uint8_t> ram);

  Stop run(uint64_t pc, uint64_t budget);

  Instruction instruction_at(uint64_t pc) const;
  uint64_t integer(unsigned number) const;
  void set_integer(unsigned number, uint64_t value);
  void set_float(unsigned number, uint64_t bits);
  // The FS field of mstatus, in its place.
  uint64_t float_status() const;
  void set_float_status(uint64_t mstatus);
  // Code that anyone else has overwritten stays stale until this.
  void forget_code();

 private:
  struct Hooks;
  struct Close {
    void operator()(uc_struct* engine) const;
  };

  uint64_t read(int id) const;
  void write(int id, uint64_t value);
  void stop(const Stop& why);

  const uint64_t ram_address_;
  const std::span<uint8_t> ram_;
  std::unique_ptr<uc_struct, Close> engine_;
  uint64_t budget_ = 0;
  uint64_t begun_ = 0;
  uint64_t last_pc_ = 0;  // Of the instruction that began last.
  std::optional<Stop> stop_;
};

}  // namespace heddle::soc
