#pragma once

#include <functional>
#include <map>

#include "ptx_frontend/lower/passes.h"

namespace heddle::ptx {

// Collects a kernel's functions into one Code.
class Assembler {
 public:
  // `link` replaces a variable's constant with its address. `numbers` maps the symbol of each
  // function to its place in the order in which they will be added.
  Assembler(const LoadOptions& options, std::function<Constant(const Constant&)> link,
            const std::map<uint32_t, uint32_t>& numbers)
      : options_(options), link_(std::move(link)), numbers_(numbers) {}

  FunctionCode& add(const ir::Function& function, const FrameLayout& frame);
  Code finish();

 private:
  Slot constant_slot(const Constant& constant);
  Slot slot(ir::Value value);
  void add(const ir::Instruction& instruction, const std::vector<uint32_t>& block_starts);
  void account(const ir::Instruction& instruction);
  StepInfo describe(const ir::Instruction& instruction);

  const LoadOptions& options_;
  std::function<Constant(const Constant&)> link_;
  const std::map<uint32_t, uint32_t>& numbers_;
  Code code_;
  std::map<Constant, Slot> constants_;
  Work work_;
  uint32_t copies_ready_ = 0;  // When the latest asynchronous copy arrives.

  const ir::Function* function_ = nullptr;
  const FrameLayout* frame_ = nullptr;
  std::vector<uint32_t> ready_cycles_;  // When each register's latest value arrives.
};

}  // namespace heddle::ptx
