#include "sc_models/checks/knowledge.h"

#include <algorithm>

namespace heddle::checks {
namespace {

constexpr unsigned kWarpBits = 5;
constexpr unsigned kThreadBits = 10;

}  // namespace

struct Knowledge::Node {
  uint32_t time = 0;  // It holds for all the threads below.
  std::array<Link, 2> halves;
};

Knowledge::Link Knowledge::of_lanes(const uint32_t* times, unsigned count) {
  if (std::count(times, times + count, times[0]) == count)
    return times[0] == 0 ? nullptr : std::make_shared<Node>(Node{times[0]});
  const unsigned half = count / 2;
  return std::make_shared<Node>(Node{0, {of_lanes(times, half), of_lanes(times + half, half)}});
}

Knowledge::Knowledge(unsigned block_bits, uint32_t block, uint32_t block_time, unsigned warp,
                     const LaneTimes& times)
    : root_(of_lanes(times.data(), times.size())) {
  const uint64_t path = uint64_t{block} << kWarpBits | warp;
  for (unsigned level = 0; level < kWarpBits + block_bits; ++level) {
    Node above = {level == kWarpBits - 1 ? block_time : 0};
    above.halves[path >> level & 1] = std::move(root_);
    root_ = std::make_shared<Node>(std::move(above));
  }
}

uint32_t Knowledge::time_of(unsigned block_bits, uint32_t block, unsigned thread) const {
  const uint64_t path = (uint64_t{block} << kThreadBits | thread) << 1;
  uint32_t time = 0;
  unsigned level = kThreadBits + block_bits;
  for (const Node* node = root_.get(); node != nullptr;
       node = node->halves[path >> level-- & 1].get())
    time = std::max(time, node->time);
  return time;
}

Knowledge::Link Knowledge::join(const Link& a, const Link& b) {
  if (a == nullptr || a == b) return b;
  if (b == nullptr) return a;
  Node both = {std::max(a->time, b->time),
               {join(a->halves[0], b->halves[0]), join(a->halves[1], b->halves[1])}};
  if (both.time == b->time && both.halves == b->halves) return b;
  if (both.time == a->time && both.halves == a->halves) return a;
  return std::make_shared<Node>(std::move(both));
}

}  // namespace heddle::checks
