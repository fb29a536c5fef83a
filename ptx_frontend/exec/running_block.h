#pragma once

#include "ptx_frontend/exec/warp.h"
#include "ptx_frontend/grid.h"

namespace heddle::ptx {

class RunningBlock;

struct GridState {
  const Kernel& kernel;
  const Launch launch;
  KernelOutput output;
  Watching watching;
  Rows launch_bank;
  std::vector<Rows> warp_banks;
  std::vector<std::unique_ptr<RunningBlock>> blocks;
  // The latest to finish is used first, because the host's caches still hold it.
  std::vector<RunningBlock*> idle_blocks;
};

// A block's warps, shared memory and barriers.
class RunningBlock final : public Block {
 public:
  explicit RunningBlock(GridState& grid);

  void start(const Placement& placement, MemoryPorts ports);
  BlockStatus run(uint64_t instructions, Tally& tally) override;
  uint64_t cycle() const override;
  void delay_until(uint64_t cycle) override;

  const StepInfo* next_step(unsigned warp) override { return warps_[warp]->next_step(); }
  StepOutcome step(unsigned warp, uint64_t cycle, Tally& tally, WarpAccess* access) override;
  void finish_access(unsigned warp, const WarpAccess& access) override {
    warps_[warp]->finish_access(access);
  }
  void fail_access(unsigned warp, const WarpAccess& access, const LaneFault& cause) override {
    warps_[warp]->fail_access(access, cause);
  }
  std::string describe(unsigned warp) override { return warps_[warp]->describe(); }
  void retire() override;
  const StepInfo* pass_gate(unsigned warp) override { return warps_[warp]->pass_gate(); }

  const Placement& placement() const { return placement_; }
  const std::vector<std::unique_ptr<Warp>>& warps() const { return warps_; }

 private:
  using WarpMask = uint32_t;

  struct Barrier {
    Arrival total;
    uint32_t arrived_warps = 0;
    WarpMask waiting = 0;
    uint64_t cycle = 0;
  };

  void arrive(unsigned warp);
  void finish(unsigned warp);
  void release_if_complete(Barrier& barrier);
  [[noreturn]] void report_deadlock() const;

  GridState& grid_;
  Placement placement_;
  Rows block_bank_;
  Rows shared_;
  std::vector<std::unique_ptr<Warp>> warps_;
  WarpMask runnable_ = 0;
  WarpMask unvisited_ = 0;  // In this round, which a later call of run() may have to finish.
  uint32_t live_warps_ = 0;
  uint32_t pending_arrivals_ = 0;
  std::array<Barrier, 16> barriers_;
};

}  // namespace heddle::ptx
