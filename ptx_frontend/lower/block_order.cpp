#include <algorithm>
#include <queue>

#include "ptx_frontend/lower/passes.h"

namespace heddle::ptx {
namespace {

using Blocks = std::vector<uint32_t>;

// Loops nested deeper keep the order they were written in, and may reconverge late.
constexpr unsigned kMaxLoopDepth = 64;

ir::Instruction jump_to(uint32_t block) {
  ir::Instruction jump;
  jump.flow = Flow::kBranch;
  jump.role = ir::Role::kOpaque;
  jump.targets = {block};
  return jump;
}

// Sorts blocks topologically, with each loop kept together and closed by a single latch. Lanes
// that leave an iteration early then wait at the latch, and those that leave the loop wait behind
// it.
class Sorter {
 public:
  explicit Sorter(ir::Function& function) : blocks_(function.blocks), nodes_(blocks_.size()) {}

  Blocks sort() {
    Blocks all(blocks_.size());
    for (uint32_t i = 0; i < all.size(); ++i) all[i] = i;
    sort_region(all, 0, 0);
    return std::move(order_);
  }

 private:
  struct Node {
    uint32_t region = 0;
    uint32_t visit = 0;
    uint32_t low = 0;
    uint32_t component = ir::kNone;
    uint32_t entries = 0;  // Edges from other components.
  };

  // The edges inside the region, but for those back to its header.
  Blocks successors(uint32_t block, uint32_t header) const {
    Blocks inside;
    for_each_successor(blocks_[block], [&](uint32_t next) {
      if (next != header && next < nodes_.size() && nodes_[next].region == nodes_[header].region) {
        inside.push_back(next);
      }
    });
    return inside;
  }

  // Tarjan's algorithm, without recursion.
  std::vector<Blocks> find_components(uint32_t header) {
    std::vector<Blocks> components;
    std::vector<std::pair<uint32_t, Blocks>> trail;
    Blocks open;
    uint32_t visits = 0;
    const auto enter = [&](uint32_t block) {
      nodes_[block].visit = nodes_[block].low = ++visits;
      open.push_back(block);
      trail.emplace_back(block, successors(block, header));
    };
    for (enter(header); !trail.empty();) {
      auto& [block, pending] = trail.back();
      Node& node = nodes_[block];
      if (!pending.empty()) {
        const Node& next = nodes_[pending.back()];
        if (next.visit == 0) {
          enter(pending.back());
          continue;
        }
        if (next.component == ir::kNone) node.low = std::min(node.low, next.low);
        pending.pop_back();
        continue;
      }
      if (node.low == node.visit) {
        const auto first = std::find(open.rbegin(), open.rend(), block).base() - 1;
        Blocks& members = components.emplace_back(first, open.end());
        open.erase(first, open.end());
        std::sort(members.begin(), members.end());
        for (const uint32_t member : members) nodes_[member].component = components.size() - 1;
      }
      trail.pop_back();
    }
    return components;
  }

  // Returns whether the last thing placed was a single block, not an inner loop.
  bool sort_region(const Blocks& members, uint32_t header, unsigned depth) {
    ++regions_;
    for (const uint32_t block : members) nodes_[block] = {regions_};
    const std::vector<Blocks> components = find_components(header);

    std::vector<uint32_t> waiting_for(components.size());
    std::vector<Blocks> followers(components.size());
    std::vector<bool> is_loop(components.size());
    for (uint32_t from = 0; from < components.size(); ++from) {
      for (const uint32_t block : components[from]) {
        for (const uint32_t next : successors(block, header)) {
          const uint32_t to = nodes_[next].component;
          if (to == from) {
            is_loop[from] = true;
            continue;
          }
          followers[from].push_back(to);
          ++waiting_for[to];
          ++nodes_[next].entries;
        }
      }
    }

    // Of those that may come next, the one written first does, which keeps most fall-throughs.
    using Candidate = std::pair<uint32_t, uint32_t>;
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> ready;
    uint32_t component = nodes_[header].component;
    for (ready.emplace(header, component); !ready.empty();) {
      component = ready.top().second;
      ready.pop();
      if (is_loop[component] && depth < kMaxLoopDepth) {
        sort_loop(components[component], depth + 1);
      } else {
        order_.insert(order_.end(), components[component].begin(), components[component].end());
      }
      for (const uint32_t follower : followers[component]) {
        if (--waiting_for[follower] == 0) ready.emplace(components[follower].front(), follower);
      }
    }
    return !is_loop[component];
  }

  void sort_loop(const Blocks& members, unsigned depth) {
    const uint32_t header = *std::find_if(members.begin(), members.end(), [this](uint32_t block) {
      return nodes_[block].entries > 0;
    });
    const size_t start = order_.size();
    const bool ends_in_block = sort_region(members, header, depth);

    std::vector<uint32_t*> back_edges;
    for (size_t i = start; i < order_.size(); ++i) {
      ir::Block& block = blocks_[order_[i]];
      if (block.next == header) back_edges.push_back(&block.next);
      if (block.instructions.empty()) continue;
      for (uint32_t& target : block.instructions.back().targets) {
        if (target == header) back_edges.push_back(&target);
      }
    }
    const auto& last = blocks_[order_.back()].instructions;
    const bool ends_in_table = !last.empty() && last.back().flow == Flow::kBranchTable;
    if (back_edges.size() == 1 && ends_in_block && !ends_in_table) return;
    for (uint32_t* edge : back_edges) *edge = blocks_.size();
    order_.push_back(blocks_.size());
    blocks_.push_back({{jump_to(header)}});
  }

  std::vector<ir::Block>& blocks_;
  std::vector<Node> nodes_;
  Blocks order_;
  uint32_t regions_ = 0;
};

}  // namespace

void order_blocks(ir::Function& function) {
  const Blocks order = Sorter(function).sort();
  Blocks position(function.blocks.size());
  std::vector<ir::Block> blocks;
  for (size_t i = 0; i < order.size(); ++i) {
    position[order[i]] = blocks.size();
    const uint32_t next = blocks.emplace_back(std::move(function.blocks[order[i]])).next;
    if (next == ir::kNone) continue;
    blocks.back().next = blocks.size();
    if (i + 1 == order.size() || order[i + 1] != next) blocks.push_back({{jump_to(next)}});
  }
  for (ir::Block& block : blocks) {
    if (block.instructions.empty()) continue;
    for (uint32_t& target : block.instructions.back().targets) target = position[target];
  }
  function.blocks = std::move(blocks);
}

}  // namespace heddle::ptx
