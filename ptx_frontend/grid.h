#pragma once

#include <memory>
#include <vector>

#include "ptx_frontend/launch.h"
#include "ptx_frontend/memory_port.h"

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

  // The block belongs to the grid, and is gone when it has finished.
  Block& start(const Placement& placement, MemoryPorts ports);

 private:
  std::unique_ptr<GridState> state_;
};

}  // namespace heddle::ptx
