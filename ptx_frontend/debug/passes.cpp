// Where a pass over a line begins.
#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "ptx_frontend/debug/tables.h"

namespace heddle::debug {
namespace {

using Statements = std::vector<uint32_t>;

// Those that a thread can reach without having passed another.
Statements find_entries(const FunctionOutline& outline, const std::vector<bool>& wanted) {
  Statements entries;
  std::vector<bool> seen(wanted.size());
  for (Statements pending = {0}; !pending.empty();) {
    const uint32_t statement = pending.back();
    pending.pop_back();
    if (seen[statement]) continue;
    seen[statement] = true;
    if (wanted[statement]) {
      entries.push_back(statement);
    } else {
      outline.for_each_successor(statement, [&pending](uint32_t next) { pending.push_back(next); });
    }
  }
  // Of two that follow each other, the second is enough.
  const auto leads_to_entry = [&](uint32_t statement) {
    while (true) {
      Statements next;
      outline.for_each_successor(statement, [&next](uint32_t one) { next.push_back(one); });
      if (next.size() != 1 || !wanted[next[0]] || next[0] <= statement) return false;
      statement = next[0];
      if (seen[statement]) return true;
    }
  };
  std::erase_if(entries, leads_to_entry);
  return entries;
}

// An optimiser moves parts of a line out of its loop, and unrolls the rest. So the last thing that
// the line does in its innermost loop is taken as its mark, and each copy of that ends a pass.
class OptimisedLine {
 public:
  OptimisedLine(const FunctionTable& function, const std::vector<bool>& wanted)
      : function_(function),
        statements_(function.outline.statements),
        depths_(wanted.size() + 1),
        blocks_(wanted.size()) {
    for (uint32_t i = 1; i < wanted.size(); ++i) {
      if (wanted[i]) members_.push_back(i);
      blocks_[i] = statements_[i].is_target || statements_[i - 1].branches() ? i : blocks_[i - 1];
      for (const uint32_t target : statements_[i].targets) {
        if (target > i || !reaches(target, i)) continue;
        ++depths_[target];
        --depths_[i + 1];
        closes_loop_ = closes_loop_ || (wanted[i] && statements_[i].falls_through) ||
                       (wanted[i] && wanted[i - 1] && statements_[i - 1].branches());
      }
    }
    std::partial_sum(depths_.begin(), depths_.end(), depths_.begin());
  }

  Statements refine(Statements entries) const {
    if (closes_loop_ || members_.empty()) return entries;
    const uint32_t mark = find_mark();
    const int depth = depths_[mark];
    std::erase_if(entries, [&](uint32_t entry) { return depths_[entry] < depth; });

    uint32_t start = kNone;
    uint32_t previous = kNone;
    for (const uint32_t member : members_) {
      const bool follows = previous != kNone && previous + 1 == member;
      if (start != kNone && blocks_[start] != blocks_[member]) start = kNone;
      // Outside loops, only another line in between shows that this one starts again.
      const bool is_tail =
          follows && loads(mark) && blocks_[previous] == blocks_[member] && !is_like(member, mark);
      if (start == kNone && !is_tail && (depth > 0 || !follows)) start = member;
      if (start != kNone && is_like(member, mark)) entries.push_back(std::exchange(start, kNone));
      previous = member;
    }
    return entries;
  }

 private:
  // A jump backwards may also lead from a rarely run block to the function's end.
  bool reaches(uint32_t from, uint32_t to) const {
    std::vector<bool> seen(to - from + 1);
    for (Statements pending = {from}; !pending.empty() && !seen.back();) {
      const uint32_t statement = pending.back();
      pending.pop_back();
      if (statement < from || statement > to || seen[statement - from]) continue;
      seen[statement - from] = true;
      function_.outline.for_each_successor(statement,
                                           [&](uint32_t next) { pending.push_back(next); });
    }
    return seen.back();
  }

  uint32_t find_mark() const {
    uint32_t mark = *std::max_element(members_.begin(), members_.end(),
                                      [this](auto a, auto b) { return depths_[a] < depths_[b]; });
    for (const uint32_t member : members_) {
      if (blocks_[member] == blocks_[mark] && !statements_[member].branches()) mark = member;
    }
    const auto count_like = [this, block = blocks_[mark]](uint32_t model) {
      return std::count_if(members_.begin(), members_.end(), [&](uint32_t member) {
        return blocks_[member] == block && is_like(member, model);
      });
    };
    // One pass may end in several like steps. Then a load that is repeated less often is better.
    auto fewest = count_like(mark);
    std::set<std::string_view> tried;
    for (const uint32_t member : members_) {
      if (blocks_[member] != blocks_[mark] || !loads(member) ||
          !tried.insert(statements_[member].spelling).second)
        continue;
      if (const auto count = count_like(member); count > 1 && count < fewest) {
        fewest = count;
        mark = member;
      }
    }
    return mark;
  }

  bool loads(uint32_t statement) const {
    return statements_[statement].spelling.starts_with("ld.");
  }

  bool is_like(uint32_t a, uint32_t b) const {
    const StatementSource& first = function_.sources[a];
    const StatementSource& second = function_.sources[b];
    return statements_[a].spelling == statements_[b].spelling && first.at == second.at &&
           first.column == second.column && first.instance == second.instance;
  }

  const FunctionTable& function_;
  const std::vector<Statement>& statements_;
  std::vector<int> depths_;  // In loops.
  Statements blocks_;        // The first statement of each one's basic block.
  Statements members_;
  bool closes_loop_ = false;  // Like the head of a `for`, which is passed once for the whole loop.
};

}  // namespace

std::vector<uint32_t> find_passes(const FunctionTable& function, const std::vector<bool>& wanted) {
  Statements entries = find_entries(function.outline, wanted);
  if (function.follows_source) return entries;
  return OptimisedLine(function, wanted).refine(std::move(entries));
}

}  // namespace heddle::debug
