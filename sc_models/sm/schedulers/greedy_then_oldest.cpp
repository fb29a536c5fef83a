#include <functional>

#include "sc_models/sm/schedulers/warp_scheduler.h"

namespace heddle {
namespace {

// Stays with one warp until it stalls, and then takes the one that started first.
class GreedyThenOldest final : public WarpScheduler {
  unsigned pick(const Candidates& candidates) override {
    if ((candidates.eligible & only(candidates.previous)) != 0) return candidates.previous;
    return candidates.by_age(candidates.eligible, std::less<>());
  }
};

}  // namespace

std::unique_ptr<WarpScheduler> make_greedy_then_oldest() {
  return std::make_unique<GreedyThenOldest>();
}

}  // namespace heddle
