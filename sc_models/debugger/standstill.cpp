#include "sc_models/debugger/standstill.h"

#include <algorithm>

#include "sc_models/debugger/global_memory.h"

namespace heddle::debug {
namespace {

// So many more rounds show that a spin goes on, and has seen what the others last wrote.
constexpr uint32_t kRounds = 3;

bool has_stores_in_flight(const RunningKernel& kernel) {
  GlobalMemory memory(kernel.gpu.access);
  return std::ranges::any_of(memory.in_flight(), [](const AccessInFlight& entry) {
    const ptx::WarpAccess& access = *entry.access;
    return (entry.unperformed & ~access.local) != 0 && !entry.step->returns_data;
  });
}

}  // namespace

std::optional<ThreadId> Standstill::look(const std::vector<const RunningKernel*>& kernels) {
  std::optional<ThreadId> held_thread;
  Spinners spinners;
  uint64_t started_blocks = 0;
  bool moves = false;
  for (const RunningKernel* kernel : kernels) {
    started_blocks += kernel->started_blocks();
    moves = moves || has_stores_in_flight(*kernel);
    for (const auto& [number, resident] : kernel->residents()) {
      for (const auto& warp : resident.block->warps()) {
        const ptx::LaneMask held =
            kernel->grid.state().watching.gate->held_lanes(*warp) & warp->live();
        if (held != 0 && !held_thread)
          held_thread = kernel->thread_at(*warp, std::countr_zero(held));
        ptx::Warp::Paths paths = warp->paths();
        paths.diverged.push_back(paths.active);
        const auto free = std::ranges::count_if(
            paths.diverged,
            [held](const ptx::Warp::Path& path) { return (path.lanes & ~held) != 0; });
        if (free == 1) spinners[warp.get()] = warp->fruitless_polls();
        moves = moves || free > 1 || (free == 1 && warp->fruitless_polls() == 0);
      }
      if (moves) break;
    }
  }

  const auto goes_on = [](const auto& first, const auto& now) {
    return first.first == now.first && first.second <= now.second;
  };
  if (moves || started_blocks != started_blocks_ ||
      !std::ranges::equal(first_spinners_, spinners, goes_on)) {
    first_spinners_ = std::move(spinners);
    started_blocks_ = started_blocks;
    looks_ = 0;
    return std::nullopt;
  }
  // Each kernel prompts looks of its own, and must have had the time to start a block.
  const bool is_certain =
      ++looks_ > 2 * kernels.size() && std::ranges::all_of(spinners, [this](const auto& spinner) {
        return spinner.second >= first_spinners_.at(spinner.first) + kRounds;
      });
  return is_certain ? held_thread : std::nullopt;
}

}  // namespace heddle::debug
