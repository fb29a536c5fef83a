#pragma once

#include "sc_models/debugger/device.h"
#include "sc_models/debugger/running_kernel.h"

namespace heddle::debug {

// A step of one thread: who runs meanwhile, and where it ends.
class Step {
 public:
  // Throws Error.
  Step(Motion motion, const RunningKernel& kernel, const Focus& focus);

  const ThreadId& thread() const { return thread_; }
  const RunningKernel& kernel() const { return kernel_; }
  bool has_thread_ended() const { return has_thread_ended_; }
  bool moves(const RunningKernel& kernel, const ptx::Warp& warp, ptx::LaneMask lanes) const;

  bool holds(const RunningKernel& kernel, const ptx::Warp& warp) const;
  bool holds_any() const { return is_alone_; }
  void let_all_run() { is_alone_ = false; }

  // The rest are for when moves(). The first op that a thread is said to reach may be the one that
  // it was at already.
  bool has_moved() { return !std::exchange(is_still_at_start_, false); }
  // Returns whether other warps may now have to run.
  bool before(const ptx::Op& op);
  // The stop, if the step ends here.
  std::optional<Event> reach(RunningKernel& kernel);

  // How often other warps have hit each while the step waited for them.
  std::map<uint32_t, uint64_t> passed_breakpoints;

 private:
  // The functions that a thread is in, inlined or not, from the outermost.
  std::vector<Scope> levels_of(const ptx::Warp::Path& path) const;
  std::optional<size_t> find_end(const ptx::Warp::Path& path) const;

  const Motion motion_;
  const RunningKernel& kernel_;
  const ThreadId thread_;
  std::vector<Scope> origin_;  // Up to the frame that steps.
  uint32_t call_depth_ = 0;
  bool is_still_at_start_ = false;
  bool is_alone_ = true;
  bool has_thread_ended_ = false;
  std::string returned_;
};

}  // namespace heddle::debug
