#pragma once

#include "ptx_frontend/debug/inspect.h"
#include "sc_models/debugger/device.h"
#include "sc_models/debugger/thread_view.h"

namespace heddle::debug {

// What breakpoints and watchpoints share: a condition, and a count of hits.
class Triggers {
 public:
  struct Trigger {
    Breakpoint wanted;
    std::optional<Expression> condition;
    uint64_t hits = 0;
    std::map<uint64_t, Place> places;  // By pc.
  };

  void replace(const std::vector<Breakpoint>& breakpoints);
  std::map<uint32_t, Trigger>& all() { return triggers_; }
  std::vector<BreakpointState> states() const;

  // A condition that cannot be evaluated holds, and `complaint` says why.
  static bool holds(Trigger& trigger, const Viewpoint& viewpoint, std::string& complaint);
  // Returns whether the hit stops the run.
  static bool count_hit(Trigger& trigger) { return ++trigger.hits > trigger.wanted.ignore_count; }
  // Whether there have been any since the last call.
  bool take_new_hits();

 private:
  std::map<uint32_t, Trigger> triggers_;
  uint64_t taken_hits_ = 0;
};

// The breakpoints of one kernel's code.
class BreakpointSites {
 public:
  BreakpointSites(const Symbols& symbols, Triggers& triggers);

  bool has_any(uint32_t position) const { return !sites_[position].empty(); }
  // For lanes that have reached the position. The focus is the first that stops, going round from
  // `first_lane`.
  std::optional<Event> test(RunningKernel& kernel, ptx::Warp& warp, uint32_t position,
                            ptx::LaneMask lanes, unsigned first_lane) const;

 private:
  struct Site {
    Triggers::Trigger* trigger;
    size_t scope;  // The inlined function there that the location names.
  };

  std::vector<std::vector<Site>> sites_;  // By position.
};

}  // namespace heddle::debug
