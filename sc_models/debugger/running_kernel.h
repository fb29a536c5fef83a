#pragma once

#include <functional>
#include <unordered_map>

#include "heddle/gpu_config.h"
#include "ptx_frontend/debug/symbols.h"
#include "ptx_frontend/exec/running_block.h"
#include "sc_models/debugger/snapshot.h"
#include "sc_models/machine/debug_access.h"

namespace heddle::debug {

struct DebuggedGpu {
  uint32_t number = 0;
  const GpuConfig& config;
  const DebugAccess& access;
  std::function<uint64_t()> now;
  // Loosely timed, SMs have no warp slots, so the debugger numbers the warps. By SM.
  std::vector<std::vector<bool>> taken_slots;
};

// The lanes of a warp that are where one thread is.
struct ThreadPath {
  ptx::Warp* warp = nullptr;  // Null if the thread has not started.
  ptx::Warp::Path path;
  bool is_blocked = false;
};

// The innermost that is not a library's, or else 0.
size_t first_own_scope(const std::vector<Scope>& scopes);

// One launch, and which of its blocks are where.
class RunningKernel {
 public:
  RunningKernel(uint64_t kernel_number, DebuggedGpu& its_gpu, ptx::Grid& its_grid,
                const Symbols& its_symbols, bool timed)
      : number(kernel_number),
        gpu(its_gpu),
        grid(its_grid),
        symbols(its_symbols),
        is_timed(timed) {}
  ~RunningKernel();
  RunningKernel(const RunningKernel&) = delete;

  struct Resident {
    ptx::RunningBlock* block = nullptr;
    std::vector<uint32_t> slots;
  };

  void start_block(ptx::RunningBlock& block);
  void place_warp(uint64_t block, uint32_t warp, uint32_t slot);
  void end_block(uint64_t block);
  const std::map<uint64_t, Resident>& residents() const { return residents_; }
  uint64_t started_blocks() const { return started_blocks_; }

  std::string name() const { return symbols.place(0, symbols.scopes(0).size() - 1).function; }
  const ptx::Code& code() const { return *grid.kernel().code; }
  uint32_t position_of(const ptx::Op* op) const { return op - code().ops.data(); }
  ThreadId thread_at(const ptx::Warp& warp, unsigned lane) const;
  // Throws Error if the thread has ended, or is not of this grid.
  ThreadPath find(const ThreadId& thread) const;

  // How many of the innermost inlined functions at a position the user does not see: those of
  // libraries, and at a stop those that have not begun.
  size_t hidden_scopes(uint32_t position) const;
  void hide_scopes(uint32_t position, size_t count) { hidden_[position] = count; }
  void forget_hidden_scopes() { hidden_.clear(); }

  // Fills in all but the arguments.
  KernelState state(std::map<uint64_t, Place>& places) const;

  const uint64_t number;
  DebuggedGpu& gpu;
  ptx::Grid& grid;
  const Symbols& symbols;
  const bool is_timed;

 private:
  void free_slots(const Resident& resident);
  bool is_complete(uint64_t block) const;

  std::map<uint64_t, Resident> residents_;
  std::map<uint64_t, uint64_t> complete_;  // Each first block, and the one after its last.
  uint64_t started_blocks_ = 0;
  std::unordered_map<uint32_t, size_t> hidden_;
};

}  // namespace heddle::debug
