#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <string_view>

namespace heddle {

// A bit for each warp of one sub-core.
using WarpSet = uint64_t;
constexpr unsigned kMaxSubCoreWarps = 64;
constexpr unsigned kNoWarp = kMaxSubCoreWarps;

constexpr WarpSet only(unsigned warp) { return warp == kNoWarp ? 0 : WarpSet{1} << warp; }

template <class Visit>
void for_each_warp(WarpSet warps, Visit visit) {
  for (; warps != 0; warps &= warps - 1) visit(static_cast<unsigned>(std::countr_zero(warps)));
}

// The first of `warps` after `previous`, going round. kNoWarp if there is none.
constexpr unsigned next_after(WarpSet warps, unsigned previous) {
  const WarpSet later =
      previous >= kMaxSubCoreWarps - 1 ? 0 : warps >> (previous + 1) << (previous + 1);
  return std::countr_zero(later != 0 ? later : warps);
}

struct Candidates {
  WarpSet eligible;  // Can issue in this cycle. Never empty.
  WarpSet near;      // Can issue, or will after a few cycles.
  unsigned previous;
  const std::array<uint64_t, kMaxSubCoreWarps>& births;  // Smaller is older.

  template <class Better>
  unsigned by_age(WarpSet warps, Better better) const {
    unsigned best = std::countr_zero(warps);
    for_each_warp(warps, [&](unsigned warp) {
      if (better(births[warp], births[best])) best = warp;
    });
    return best;
  }
};

// Chooses the warp that issues next in one sub-core.
class WarpScheduler {
 public:
  virtual ~WarpScheduler() = default;
  // One of the eligible warps, or kNoWarp to leave the slot empty.
  virtual unsigned pick(const Candidates& candidates) = 0;
};

// By the name in `sm.scheduler`.
std::unique_ptr<WarpScheduler> make_scheduler(std::string_view name);

std::unique_ptr<WarpScheduler> make_greedy_then_oldest();
std::unique_ptr<WarpScheduler> make_greedy_then_youngest();
std::unique_ptr<WarpScheduler> make_loose_round_robin();
std::unique_ptr<WarpScheduler> make_two_level();

}  // namespace heddle
