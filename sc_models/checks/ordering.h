// Which accesses of a grid happen before which. Each block has a clock, which ticks whenever some
// of its threads synchronise. Barriers only move a time on; whatever else a warp learns is
// Knowledge.
#pragma once

#include <unordered_map>
#include <vector>

#include "sc_models/checks/history.h"
#include "sc_models/checks/knowledge.h"

namespace heddle::checks {

// Before what time each lane of a warp has seen each other's accesses.
class LaneOrder {
 public:
  uint32_t time(unsigned lane, unsigned other) const {
    return by_lane_.empty() ? whole_ : std::max(whole_, by_lane_[lane][other]);
  }
  void meet(ptx::LaneMask lanes, bool are_all, uint32_t now);
  // The most that any of them has seen, and their own accesses up to `now`.
  Knowledge::LaneTimes seen_by(ptx::LaneMask lanes, uint32_t now) const;

 private:
  uint32_t whole_ = 0;
  std::vector<Knowledge::LaneTimes> by_lane_;
};

// What strong writes have released, by address.
using Releases = std::unordered_map<uint64_t, Knowledge>;

class BlockOrder {
 public:
  struct Learnt {
    Knowledge known;
    // What fences have made ready for the next strong write to release.
    Knowledge for_block;
    Knowledge for_grid;

    void join(const Learnt& other);
  };

  struct WarpOrder {
    Learnt learnt;
    LaneOrder writes;
    LaneOrder reads;  // A lane's reads are over once it is at any collective.
  };

  void start(unsigned block_bits, uint32_t block, unsigned warps);
  uint32_t block() const { return block_; }
  uint32_t now() const { return now_; }

  // Whether that access happens before what the thread does next.
  bool precedes(const Record& earlier, unsigned thread) const {
    if (earlier.block == block_) {
      if (earlier.time < barrier_time_) return true;
      if (earlier.thread == thread) return earlier.time != kPending;
    }
    const WarpOrder& warp = warps_[thread / ptx::kLanes];
    if (earlier.block == block_ && earlier.thread / ptx::kLanes == thread / ptx::kLanes) {
      const LaneOrder& lanes = earlier.kind == Touched::kRead ? warp.reads : warp.writes;
      if (earlier.time < lanes.time(thread % ptx::kLanes, earlier.thread % ptx::kLanes))
        return true;
    }
    const Knowledge& known = warp.learnt.known;
    return known && earlier.time < known.time_of(block_bits_, earlier.block, earlier.thread);
  }

  // For two accesses by whole warps, lane against lane. False may also mean that it is not known.
  bool precedes_in_every_lane(const Record& earlier, unsigned first_thread) const {
    return earlier.block == block_ &&
           (earlier.time < barrier_time_ || earlier.thread == first_thread);
  }

  // `are_all` if the warp has no other live lanes.
  void meet(unsigned warp, ptx::LaneMask lanes, bool are_all, bool orders_writes);
  // For a barrier that counts its threads.
  void arrive(unsigned warp, uint32_t barrier);
  void leave(uint32_t barrier, uint32_t warps, bool are_all);

  void fence(unsigned warp, ptx::LaneMask lanes, bool for_grid);
  // `grid` is null where only this block can be meant.
  void release(unsigned warp, uint64_t address, Releases* grid);
  void acquire(unsigned warp, uint64_t address, const Releases& grid);

 private:
  uint32_t tick() { return now_ += now_ < kPending - 1 ? 1 : 0; }
  Knowledge all_seen_by(unsigned warp, ptx::LaneMask lanes);

  unsigned block_bits_ = 0;
  uint32_t block_ = 0;
  uint32_t now_ = 0;
  uint32_t barrier_time_ = 0;
  std::vector<WarpOrder> warps_;
  std::unordered_map<uint32_t, Learnt> barriers_;
  Releases releases_;
};

}  // namespace heddle::checks
