#pragma once

#include "ptx_frontend/exec/touches.h"
#include "sc_models/debugger/breakpoints.h"

namespace heddle::debug {

// An instruction's touches are noted before it runs, and judged before the next one of any warp.
class Watchpoints {
 public:
  explicit Watchpoints(Triggers& triggers) : triggers_(triggers) {}

  // One in shared memory belongs to the focused block, and one in local memory to its thread.
  void add(uint32_t number, WatchKind kind, const Expression::Object& object, uint32_t gpu,
           const Focus& focus, const Viewpoint& viewpoint);
  void drop_unlisted();
  bool empty() const { return watches_.empty(); }

  void note(RunningKernel& kernel, const ptx::Warp& warp, std::span<const ptx::Touch> touches);
  // `thread` is about to run.
  std::optional<Event> judge(RunningKernel& kernel, const ThreadId& thread);
  // Drops the first that belongs to a block that has ended, or to any block of a kernel that has.
  std::optional<Event> expire(uint64_t kernel, std::optional<uint64_t> block);

 private:
  struct Reading {
    std::vector<uint8_t> bytes;
    std::string text;
  };

  struct Watch {
    WatchKind kind;
    Expression::Object object;
    Expression value;
    uint32_t gpu;
    ptx::Space space;
    ThreadId owner;
    Reading seen;
    RunningKernel* touched_in = nullptr;
    ThreadId toucher;
  };

  static bool is_in_reach(const Watch& watch, const RunningKernel& kernel, const ThreadId& thread);
  static Reading read(const Watch& watch, const Viewpoint& viewpoint);
  Triggers::Trigger* trigger_of(uint32_t number);

  Triggers& triggers_;
  std::map<uint32_t, Watch> watches_;
};

}  // namespace heddle::debug
