#include <functional>

#include "sc_models/sm/schedulers/warp_scheduler.h"

namespace heddle {
namespace {

// Stays with one warp until it stalls, and then takes the one that started last.
class GreedyThenYoungest final : public WarpScheduler {
  unsigned pick(const Candidates& candidates) override {
    if ((candidates.eligible & only(candidates.previous)) != 0) return candidates.previous;
    return candidates.by_age(candidates.eligible, std::greater<>());
  }
};

}  // namespace

std::unique_ptr<WarpScheduler> make_greedy_then_youngest() {
  return std::make_unique<GreedyThenYoungest>();
}

}  // namespace heddle
