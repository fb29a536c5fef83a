#pragma once

#include <memory>
#include <vector>

#include "ptx_frontend/launch.h"
#include "ptx_frontend/stepping.h"

namespace heddle::ptx {

struct GridState;

enum class BlockStatus : uint8_t {
  kRunnable,
  kSpinning,  // Runnable, but only waiting for another block or the host.
  kFinished,
};

// The threads of one block, from Grid::start until they finish.
class Block {
 public:
  virtual ~Block() = default;

  // Runs about `instructions` warp instructions, and adds them to `tally`. The caller provides a
  // FloatEnvironment. After a KernelFault the block cannot go on.
  virtual BlockStatus run(uint64_t instructions, Tally& tally) = 0;

  // The clock of its latest warp, which counts that warp's own latencies.
  virtual uint64_t cycle() const = 0;
  // Moves the clocks on, for time that the block spent sharing its SM.
  virtual void delay_until(uint64_t cycle) = 0;

  // Instead of run(), a model may step each warp itself, and then retire the block.
  // Null while the warp waits at a barrier, and when it has finished.
  virtual const StepInfo* next_step(unsigned warp) = 0;
  // For StepKind::kAccess it fills `access`. If the request has lanes, the model must perform it
  // and then call finish_access(). Throws KernelFault.
  virtual StepOutcome step(unsigned warp, uint64_t cycle, Tally& tally, WarpAccess* access) = 0;
  virtual void finish_access(unsigned warp, const WarpAccess& access) = 0;
  // Throws the KernelFault for an access that failed.
  virtual void fail_access(unsigned warp, const WarpAccess& access, const LaneFault& cause) = 0;
  // Its block and thread numbers, and the source line that it has reached.
  virtual std::string describe(unsigned warp) = 0;
  virtual void retire() = 0;
  // If Grid::is_gated(), before each step. Returns the step that may go ahead, which may no longer
  // be the one that next_step() gave, or null if the gate holds the warp.
  virtual const StepInfo* pass_gate(unsigned warp) = 0;
};

// One launch of a kernel. Blocks are made when they start, so memory follows the number resident.
class Grid {
 public:
  // The kernel must outlive the grid.
  Grid(const Kernel& kernel, Launch launch);
  ~Grid();

  const Kernel& kernel() const;
  const Launch& launch() const;
  KernelOutput& output();
  bool is_gated() const;
  // For watchers and gates, which know the executor.
  GridState& state() { return *state_; }

  // The block belongs to the grid, and is gone when it has finished.
  Block& start(const Placement& placement, MemoryPorts ports);

 private:
  std::unique_ptr<GridState> state_;
};

}  // namespace heddle::ptx
