#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace heddle {

// Hands out parts of an address range. The same calls always give the same addresses.
class Arena {
 public:
  Arena(uint64_t begin, uint64_t end);

  std::optional<uint64_t> allocate(uint64_t bytes, uint64_t alignment);
  void release(uint64_t address, uint64_t bytes);

 private:
  void add_gap(uint64_t begin, uint64_t end);
  void remove_gap(uint64_t begin, uint64_t end);

  std::map<uint64_t, uint64_t> gaps_;                     // Begin to end.
  std::set<std::pair<uint64_t, uint64_t>> gaps_by_size_;  // Size and begin.
};

}  // namespace heddle
