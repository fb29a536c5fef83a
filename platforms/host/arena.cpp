#include "platforms/host/arena.h"

#include <iterator>

namespace heddle {

Arena::Arena(uint64_t begin, uint64_t end) { add_gap(begin, end); }

std::optional<uint64_t> Arena::allocate(uint64_t bytes, uint64_t alignment) {
  for (auto gap = gaps_by_size_.lower_bound({bytes, 0}); gap != gaps_by_size_.end(); ++gap) {
    const uint64_t begin = gap->second;
    const uint64_t end = begin + gap->first;
    const uint64_t address = (begin + alignment - 1) / alignment * alignment;
    if (address + bytes > end) continue;
    remove_gap(begin, end);
    add_gap(begin, address);
    add_gap(address + bytes, end);
    return address;
  }
  return std::nullopt;
}

void Arena::release(uint64_t address, uint64_t bytes) {
  uint64_t begin = address;
  uint64_t end = address + bytes;
  if (const auto above = gaps_.find(end); above != gaps_.end()) {
    end = above->second;
    remove_gap(above->first, end);
  }
  if (const auto next = gaps_.lower_bound(begin);
      next != gaps_.begin() && std::prev(next)->second == begin) {
    begin = std::prev(next)->first;
    remove_gap(begin, address);
  }
  add_gap(begin, end);
}

void Arena::add_gap(uint64_t begin, uint64_t end) {
  if (begin >= end) return;
  gaps_.emplace(begin, end);
  gaps_by_size_.emplace(end - begin, begin);
}

void Arena::remove_gap(uint64_t begin, uint64_t end) {
  gaps_.erase(begin);
  gaps_by_size_.erase({end - begin, begin});
}

}  // namespace heddle
