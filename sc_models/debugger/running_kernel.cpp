#include "sc_models/debugger/running_kernel.h"

#include <algorithm>

namespace heddle::debug {

size_t first_own_scope(const std::vector<Scope>& scopes) {
  const auto own = std::ranges::find(scopes, false, &Scope::is_library);
  return own == scopes.end() ? 0 : own - scopes.begin();
}

RunningKernel::~RunningKernel() {
  for (const auto& [block, resident] : residents_) free_slots(resident);
}

void RunningKernel::start_block(ptx::RunningBlock& block) {
  ++started_blocks_;
  Resident& resident = residents_[block.placement().block] = {&block};
  resident.slots.resize(block.warps().size());
  if (is_timed) return;
  std::vector<bool>& taken = gpu.taken_slots[block.placement().sm];
  auto next = taken.begin();
  for (uint32_t& slot : resident.slots) {
    next = std::find(next, taken.end(), false);
    slot = next - taken.begin();
    *next = true;
  }
}

void RunningKernel::place_warp(uint64_t block, uint32_t warp, uint32_t slot) {
  residents_.at(block).slots[warp] = slot;
}

void RunningKernel::free_slots(const Resident& resident) {
  if (is_timed) return;
  for (const uint32_t slot : resident.slots)
    gpu.taken_slots[resident.block->placement().sm][slot] = false;
}

void RunningKernel::end_block(uint64_t block) {
  free_slots(residents_.extract(block).mapped());
  const auto following = complete_.extract(block + 1);
  const uint64_t end = following ? following.mapped() : block + 1;
  const bool continues = block > 0 && is_complete(block - 1);
  (continues ? std::prev(complete_.upper_bound(block))->second : complete_[block]) = end;
}

bool RunningKernel::is_complete(uint64_t block) const {
  const auto next = complete_.upper_bound(block);
  return next != complete_.begin() && block < std::prev(next)->second;
}

ThreadId RunningKernel::thread_at(const ptx::Warp& warp, unsigned lane) const {
  const ptx::Context& context = warp.context();
  return {number, context.placement->block, context.warp_index * ptx::kLanes + lane};
}

ThreadPath RunningKernel::find(const ThreadId& thread) const {
  const ptx::Launch& launch = grid.launch();
  if (thread.block >= launch.block_count() || thread.thread >= launch.block_threads())
    throw Error("The kernel has no such thread.");
  const auto resident = residents_.find(thread.block);
  if (resident == residents_.end() && !is_complete(thread.block)) return {};
  if (resident != residents_.end()) {
    ptx::Warp& warp = *resident->second.block->warps()[thread.thread / ptx::kLanes];
    const ptx::Warp::Paths paths = warp.paths();
    const auto has_lane = [&](const ptx::Warp::Path& path) {
      return (path.lanes >> thread.thread % ptx::kLanes & 1) != 0;
    };
    if (has_lane(paths.active)) return {&warp, paths.active};
    for (const auto* list : {&paths.diverged, &paths.blocked}) {
      if (const auto path = std::ranges::find_if(*list, has_lane); path != list->end())
        return {&warp, *path, list == &paths.blocked};
    }
  }
  throw Error("That thread has exited.");
}

size_t RunningKernel::hidden_scopes(uint32_t position) const {
  if (const auto chosen = hidden_.find(position); chosen != hidden_.end()) return chosen->second;
  return first_own_scope(symbols.scopes(position));
}

KernelState RunningKernel::state(std::map<uint64_t, Place>& places) const {
  const auto pc_of = [&](uint32_t position) {
    const auto [entry, is_new] = places.try_emplace(symbols.pc_of(position));
    if (is_new) entry->second = symbols.place(position, hidden_scopes(position));
    return entry->first;
  };
  const ptx::Launch& launch = grid.launch();
  KernelState state = {.number = number,
                       .gpu = gpu.number,
                       .grid_number = launch.id,
                       .name = name(),
                       .lacking = symbols.lacking(),
                       .grid = launch.grid,
                       .block = launch.block,
                       .entry_pc = pc_of(0),
                       .complete = {complete_.begin(), complete_.end()}};
  for (const auto& [block, resident] : residents_) {
    ResidentBlock& shown = state.resident.emplace_back();
    shown.number = block;
    shown.sm = resident.block->placement().sm;
    for (const auto& warp : resident.block->warps()) {
      WarpState& row = shown.warps.emplace_back();
      row.slot = resident.slots[warp->context().warp_index];
      const auto add = [&](const ptx::Warp::Path& path, PathState::Status status) {
        if (path.lanes != 0) row.paths.push_back({path.lanes, pc_of(position_of(path.op)), status});
      };
      const ptx::Warp::Paths paths = warp->paths();
      add(paths.active, PathState::kActive);
      for (const ptx::Warp::Path& path : paths.diverged) add(path, PathState::kDiverged);
      for (const ptx::Warp::Path& path : paths.blocked) add(path, PathState::kBlocked);
    }
  }
  return state;
}

}  // namespace heddle::debug
