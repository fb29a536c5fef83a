#include <algorithm>

#include "ptx_frontend/lower/passes.h"

namespace heddle::ptx {
namespace {

using ir::Instruction;

// More would cost the real assembler too many registers.
constexpr unsigned kMaxLoadsAhead = 16;

bool is_plain_load(const Instruction& instruction) {
  if (instruction.kind == StepKind::kImage) return true;
  return instruction.role == ir::Role::kAccess && instruction.access.kind == AccessKind::kLoad &&
         instruction.access.ordering == Ordering::kWeak;
}

// Holds back whatever depends on a load, until something that may not pass it comes along.
class Scheduler {
 public:
  explicit Scheduler(size_t registers) : written_(registers), read_(registers) {}

  void schedule(ir::Block& block) {
    for (Instruction& instruction : block.instructions) {
      const bool loads = is_plain_load(instruction);
      const bool may_move = instruction.flow == Flow::kNext && (loads || instruction.is_pure());
      const bool depends = must_follow_held(instruction);
      if (may_move && depends && !loads) {
        mark(instruction, true);
        held_.push_back(std::move(instruction));
        continue;
      }
      if (!may_move || depends || (loads && loads_ == kMaxLoadsAhead)) flush();
      if (loads) {
        mark(instruction, false);
        ++loads_;
      }
      placed_.push_back(std::move(instruction));
    }
    flush();
    block.instructions.swap(placed_);
    placed_.clear();
  }

 private:
  bool must_follow_held(const Instruction& instruction) const {
    bool depends = std::any_of(
        instruction.results.begin(), instruction.results.end(), [this](ir::Value result) {
          return written_[result.index] == group_ || read_[result.index] == group_;
        });
    for_each_use(instruction,
                 [&](ir::Value value) { depends = depends || written_[value.index] == group_; });
    return depends;
  }

  void mark(const Instruction& instruction, bool is_held) {
    for (const ir::Value result : instruction.results) written_[result.index] = group_;
    if (is_held)
      for_each_use(instruction, [this](ir::Value value) { read_[value.index] = group_; });
  }

  void flush() {
    std::move(held_.begin(), held_.end(), std::back_inserter(placed_));
    held_.clear();
    loads_ = 0;
    ++group_;
  }

  std::vector<Instruction> placed_;
  std::vector<Instruction> held_;
  // The group in which each register was last written by a load or a held instruction, or read by
  // a held one.
  std::vector<uint32_t> written_;
  std::vector<uint32_t> read_;
  uint32_t group_ = 1;
  unsigned loads_ = 0;
};

}  // namespace

void overlap_loads(ir::Function& function) {
  Scheduler scheduler(function.registers.size());
  for (ir::Block& block : function.blocks) scheduler.schedule(block);
}

}  // namespace heddle::ptx
