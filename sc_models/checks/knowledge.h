#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "ptx_frontend/memory_port.h"

namespace heddle::checks {

// A vector clock: for each thread of a grid, the time in its block before which its accesses are
// known to be over. It is a binary trie that never changes, so that copies share their nodes, and
// a join costs only as much as the two differ.
class Knowledge {
 public:
  using LaneTimes = std::array<uint32_t, ptx::kLanes>;

  Knowledge() = default;
  // `block_time` holds for the whole block. Every block's number has at most `block_bits` bits.
  Knowledge(unsigned block_bits, uint32_t block, uint32_t block_time, unsigned warp,
            const LaneTimes& times);

  explicit operator bool() const { return root_ != nullptr; }
  uint32_t time_of(unsigned block_bits, uint32_t block, unsigned thread) const;
  void join(const Knowledge& other) {
    if (other.root_ != nullptr && other.root_ != root_) root_ = join(root_, other.root_);
  }

 private:
  struct Node;
  using Link = std::shared_ptr<const Node>;

  static Link join(const Link& a, const Link& b);
  static Link of_lanes(const uint32_t* times, unsigned count);

  Link root_;
};

}  // namespace heddle::checks
