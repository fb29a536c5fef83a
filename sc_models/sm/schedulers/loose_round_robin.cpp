#include "sc_models/sm/schedulers/warp_scheduler.h"

namespace heddle {
namespace {

// Takes the warps in turn, and skips those that cannot issue.
class LooseRoundRobin final : public WarpScheduler {
  unsigned pick(const Candidates& candidates) override {
    return next_after(candidates.eligible, candidates.previous);
  }
};

}  // namespace

std::unique_ptr<WarpScheduler> make_loose_round_robin() {
  return std::make_unique<LooseRoundRobin>();
}

}  // namespace heddle
