#pragma once

#include <cstdint>
#include <map>

namespace heddle {

// Ranges of addresses that do not overlap, each with a value. Both ends are included, as in TLM.
template <class Value>
class RangeMap {
 public:
  struct Entry {
    uint64_t start;
    uint64_t end;
    Value value;
  };

  const Entry* find(uint64_t address) const {
    const auto found = by_end_.lower_bound(address);
    return found != by_end_.end() && found->second.start <= address ? &found->second : nullptr;
  }

  // Drops the ranges that the new one touches.
  const Entry& insert(uint64_t start, uint64_t end, const Value& value) {
    erase(start, end);
    return by_end_.emplace(end, Entry{start, end, value}).first->second;
  }

  // Drops the whole of each range that it touches.
  void erase(uint64_t start, uint64_t end) {
    auto entry = by_end_.lower_bound(start);
    while (entry != by_end_.end() && entry->second.start <= end) entry = by_end_.erase(entry);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& entry : by_end_) visit(entry.second);
  }

  size_t size() const { return by_end_.size(); }
  void clear() { by_end_.clear(); }

 private:
  std::map<uint64_t, Entry> by_end_;
};

}  // namespace heddle
