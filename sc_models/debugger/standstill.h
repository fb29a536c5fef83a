#pragma once

#include "sc_models/debugger/running_kernel.h"

namespace heddle::debug {

// Finds out, over several looks, that every thread which is not held only waits.
class Standstill {
 public:
  // Gives a held thread, once that is so.
  std::optional<ThreadId> look(const std::vector<const RunningKernel*>& kernels);
  void forget() { *this = {}; }

 private:
  // The fruitless polls of each warp that spins.
  using Spinners = std::map<const ptx::Warp*, uint32_t>;

  Spinners first_spinners_;
  uint64_t started_blocks_ = 0;
  size_t looks_ = 0;
};

}  // namespace heddle::debug
