#include "sc_models/checks/ordering.h"

#include <algorithm>
#include <utility>

namespace heddle::checks {

Knowledge::LaneTimes LaneOrder::seen_by(ptx::LaneMask lanes, uint32_t now) const {
  Knowledge::LaneTimes times;
  times.fill(whole_);
  if (!by_lane_.empty()) {
    ptx::for_each_lane(lanes, [&](unsigned lane) {
      for (unsigned other = 0; other < ptx::kLanes; ++other)
        times[other] = std::max(times[other], by_lane_[lane][other]);
    });
  }
  ptx::for_each_lane(lanes, [&](unsigned lane) { times[lane] = now; });
  return times;
}

void LaneOrder::meet(ptx::LaneMask lanes, bool are_all, uint32_t now) {
  if (are_all) {
    whole_ = now;
    by_lane_.clear();
    return;
  }
  const Knowledge::LaneTimes times = seen_by(lanes, now);
  by_lane_.resize(ptx::kLanes);
  ptx::for_each_lane(lanes, [&](unsigned lane) { by_lane_[lane] = times; });
}

void BlockOrder::Learnt::join(const Learnt& other) {
  known.join(other.known);
  for_block.join(other.for_block);
  for_grid.join(other.for_grid);
}

void BlockOrder::start(unsigned block_bits, uint32_t block, unsigned warps) {
  block_bits_ = block_bits;
  block_ = block;
  now_ = barrier_time_ = 0;
  warps_.assign(warps, {});
  barriers_.clear();
  releases_.clear();
}

void BlockOrder::meet(unsigned warp, ptx::LaneMask lanes, bool are_all, bool orders_writes) {
  warps_[warp].reads.meet(lanes, are_all, tick());
  if (orders_writes) warps_[warp].writes.meet(lanes, are_all, now_);
}

Knowledge BlockOrder::all_seen_by(unsigned warp, ptx::LaneMask lanes) {
  Knowledge seen(block_bits_, block_, barrier_time_, warp,
                 warps_[warp].writes.seen_by(lanes, tick()));
  seen.join(warps_[warp].learnt.known);
  return seen;
}

void BlockOrder::arrive(unsigned warp, uint32_t barrier) {
  Learnt& pooled = barriers_[barrier];
  pooled.join(warps_[warp].learnt);
  pooled.known.join(all_seen_by(warp, ptx::kAllLanes));
}

void BlockOrder::leave(uint32_t barrier, uint32_t warps, bool are_all) {
  Learnt pooled;
  if (auto arrivals = barriers_.extract(barrier)) pooled = std::move(arrivals.mapped());
  if (are_all) {
    barrier_time_ = tick();
    for (const WarpOrder& warp : warps_) pooled.join(warp.learnt);
  }
  ptx::for_each_lane(warps, [&](unsigned warp) { warps_[warp].learnt.join(pooled); });
}

void BlockOrder::fence(unsigned warp, ptx::LaneMask lanes, bool for_grid) {
  Learnt& learnt = warps_[warp].learnt;
  learnt.for_block.join(all_seen_by(warp, lanes));
  if (for_grid) learnt.for_grid = learnt.for_block;
}

void BlockOrder::release(unsigned warp, uint64_t address, Releases* grid) {
  const Learnt& learnt = warps_[warp].learnt;
  if (learnt.for_block) releases_[address].join(learnt.for_block);
  if (learnt.for_grid && grid != nullptr) (*grid)[address].join(learnt.for_grid);
}

void BlockOrder::acquire(unsigned warp, uint64_t address, const Releases& grid) {
  for (const Releases* const releases : {&std::as_const(releases_), &grid}) {
    const auto found = releases->find(address);
    if (found != releases->end()) warps_[warp].learnt.known.join(found->second);
  }
}

}  // namespace heddle::checks
