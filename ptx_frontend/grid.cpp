#include "ptx_frontend/grid.h"

#include "ptx_frontend/exec/constant_banks.h"
#include "ptx_frontend/exec/running_block.h"

namespace heddle::ptx {

Grid::Grid(const Kernel& kernel, Launch launch) : state_(new GridState{kernel, std::move(launch)}) {
  state_->launch_bank = make_bank(Bank::kLaunch, kernel, state_->launch, 0);
  for (uint32_t warp = 0; warp < state_->launch.block_warps(); ++warp) {
    state_->warp_banks.push_back(make_bank(Bank::kWarp, kernel, state_->launch, warp));
  }
}

Grid::~Grid() = default;

const Kernel& Grid::kernel() const { return state_->kernel; }
const Launch& Grid::launch() const { return state_->launch; }
KernelOutput& Grid::output() { return state_->output; }
bool Grid::is_gated() const { return state_->watching.gate != nullptr; }

Block& Grid::start(const Placement& placement, MemoryPorts ports) {
  if (state_->idle_blocks.empty()) {
    state_->blocks.push_back(std::make_unique<RunningBlock>(*state_));
    state_->idle_blocks.push_back(state_->blocks.back().get());
  }
  RunningBlock& block = *state_->idle_blocks.back();
  state_->idle_blocks.pop_back();
  block.start(placement, ports);
  return block;
}

}  // namespace heddle::ptx
