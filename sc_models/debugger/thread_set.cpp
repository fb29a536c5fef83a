#include "sc_models/debugger/thread_set.h"

namespace heddle::debug {
namespace {

constexpr BlockLanes kNoLanes{};

}  // namespace

const BlockLanes& ThreadSet::lanes_of(uint64_t kernel, uint64_t block) const {
  const auto next = changes_.upper_bound({kernel, block});
  return next == changes_.begin() ? kNoLanes : std::prev(next)->second;
}

std::vector<ThreadRange> ThreadSet::ranges() const {
  std::vector<ThreadRange> ranges;
  for (auto entry = changes_.begin(); entry != changes_.end(); ++entry) {
    const auto& [start, lanes] = *entry;
    if (lanes != kNoLanes)
      ranges.push_back({start.first, start.second, std::next(entry)->first.second, lanes});
  }
  return ranges;
}

void ThreadSet::change(const ThreadRange& range, bool adds) {
  if (range.first_block >= range.end_block) return;
  const auto split = [&](uint64_t block) {
    return changes_.try_emplace({range.kernel, block}, lanes_of(range.kernel, block)).first;
  };
  const auto first = split(range.first_block);
  const auto last = split(range.end_block);
  for (auto entry = first; entry != last; ++entry) {
    for (size_t warp = 0; warp < range.lanes.size(); ++warp) {
      uint32_t& lanes = entry->second[warp];
      lanes = adds ? lanes | range.lanes[warp] : lanes & ~range.lanes[warp];
    }
  }
  for (auto entry = first, end = std::next(last); entry != end;) {
    const BlockLanes& before = entry == changes_.begin() ? kNoLanes : std::prev(entry)->second;
    entry = entry->second == before ? changes_.erase(entry) : std::next(entry);
  }
}

}  // namespace heddle::debug
