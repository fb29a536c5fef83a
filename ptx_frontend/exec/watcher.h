// How checkers and the debugger see a grid's threads, in both modes.
#pragma once

#include "ptx_frontend/exec/op.h"

namespace heddle::ptx {

class RunningBlock;
class Warp;

// It changes nothing. Add it to GridState::watching before the first block starts.
class Watcher {
 public:
  virtual ~Watcher() = default;

  // Asked once for each position. The next four are called only there.
  virtual bool wants(uint32_t position) const = 0;
  // `lanes` have passed the guard, and the warp's context shows their registers.
  virtual void before(Warp& /*warp*/, const Op& /*op*/, LaneMask /*lanes*/) {}
  // Only for Flow::kNext and kAlone. At cycle level an access has merely been issued by then.
  virtual void after(Warp& /*warp*/, const Op& /*op*/, LaneMask /*lanes*/) {}
  // At cycle level, what an access has read outside shared memory is now in its registers.
  virtual void loaded(Warp& /*warp*/, const WarpAccess& /*access*/) {}
  // A collective is about to complete for `lanes`. Context::exchange shows whom they have met.
  virtual void met(Warp& /*warp*/, const Op& /*op*/, LaneMask /*lanes*/) {}

  // The warp's lanes have all reached the barrier of Warp::arrival().
  virtual void arrived(Warp& /*warp*/) {}
  // `waiting` has a bit for each warp that the barrier is about to release.
  virtual void released(RunningBlock& /*block*/, uint32_t /*barrier*/, uint32_t /*waiting*/) {}

  // Blocks are used again, so one object stands for many in turn.
  virtual void block_started(RunningBlock& /*block*/) {}
  virtual void block_retired(RunningBlock& /*block*/) {}
  // The KernelFault follows.
  virtual void faulted(const Warp& /*warp*/, const Op& /*op*/, const LaneFault& /*cause*/) {}
};

// It may stop the simulation, by not returning, and may hold lanes back.
class Gate {
 public:
  virtual ~Gate() = default;

  // Once for each lane and op, before the op.
  virtual void reached(Warp& warp, uint32_t position, LaneMask lanes) = 0;
  virtual LaneMask held_lanes(const Warp& warp) const = 0;
};

// Who follows one grid.
struct Watching {
  void add(Watcher& watcher, const Code& code) {
    wanted_by.resize(code.steps.size());
    for (uint32_t position = 0; position < wanted_by.size(); ++position)
      wanted_by[position] |= watcher.wants(position) ? 1U << watchers.size() : 0;
    watchers.push_back(&watcher);
  }

  std::vector<Watcher*> watchers;
  std::vector<uint8_t> wanted_by;  // For each position, a bit for each watcher.
  Gate* gate = nullptr;            // Only beside a watcher.
};

}  // namespace heddle::ptx
