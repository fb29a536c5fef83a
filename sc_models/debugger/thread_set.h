#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace heddle::debug {

// Blocks and threads are counted with x fastest.
struct ThreadId {
  uint64_t kernel = 0;  // From 0, in the order of the process's launches.
  uint64_t block = 0;
  uint32_t thread = 0;

  bool operator==(const ThreadId&) const = default;
};

// A mask of lanes for each warp of a block.
using BlockLanes = std::array<uint32_t, 32>;

// The same threads of each block from `first_block` up to, but without, `end_block`.
struct ThreadRange {
  uint64_t kernel = 0;
  uint64_t first_block = 0;
  uint64_t end_block = 0;
  BlockLanes lanes{};
};

// Its size follows the number of ranges, not that of threads.
class ThreadSet {
 public:
  void add(const ThreadRange& range) { change(range, true); }
  void remove(const ThreadRange& range) { change(range, false); }

  bool empty() const { return changes_.empty(); }
  const BlockLanes& lanes_of(uint64_t kernel, uint64_t block) const;
  // In order, and apart from one another.
  std::vector<ThreadRange> ranges() const;

 private:
  void change(const ThreadRange& range, bool adds);

  // By kernel and block. Each holds up to the next.
  std::map<std::pair<uint64_t, uint64_t>, BlockLanes> changes_;
};

}  // namespace heddle::debug
