#include <functional>

#include "sc_models/sm/schedulers/warp_scheduler.h"

namespace heddle {
namespace {

// Takes turns within a small active set. A warp leaves it for a long wait, as on memory or at a
// barrier, and the oldest that can issue takes its place.
class TwoLevel final : public WarpScheduler {
  unsigned pick(const Candidates& candidates) override {
    active_ &= candidates.near;
    for (WarpSet pending = candidates.eligible & ~active_;
         pending != 0 && std::popcount(active_) < kActiveWarps; pending &= ~active_) {
      active_ |= only(candidates.by_age(pending, std::less<>()));
    }
    return next_after(candidates.eligible & active_, candidates.previous);
  }

  static constexpr int kActiveWarps = 4;
  WarpSet active_ = 0;
};

}  // namespace

std::unique_ptr<WarpScheduler> make_two_level() { return std::make_unique<TwoLevel>(); }

}  // namespace heddle
