#include "sc_models/checks/control_flow.h"

#include <set>
#include <utility>

namespace heddle::checks {

bool ControlFlow::lies_beyond(const Point& later, const Point& point) {
  const bool in_one_call = later.in_kernel == point.in_kernel;
  const uint32_t from = in_one_call ? point.position : point.in_kernel;
  const uint32_t to = in_one_call ? later.position : later.in_kernel;
  return leads(from, to) && !leads(to, from);
}

template <class Visit>
void ControlFlow::for_each_successor(uint32_t at, Visit visit) const {
  using enum ptx::Flow;
  const ptx::Op& op = code_.ops[at];
  if (op.flow == kBranch) visit(op.target);
  if (op.flow == kBranchTable) {
    for (const uint32_t target : code_.tables[op.target]) visit(target);
  }
  const bool leaves =
      op.flow == kBranch || op.flow == kBranchTable || op.flow == kReturn || op.flow == kExit;
  if (!leaves || facts_[at].is_guarded) visit(at + 1);
}

std::vector<bool> ControlFlow::find_partings() const {
  using enum ptx::Flow;
  const auto count = static_cast<uint32_t>(code_.steps.size());
  std::vector<bool> may_wait(count + 1);
  std::set<uint32_t> waiting_functions;
  for (uint32_t at = 0; at < count; ++at) {
    may_wait[at] = code_.ops[at].flow == kBarrier || code_.ops[at].flow == kCollective;
    if (may_wait[at]) waiting_functions.insert(facts_[at].function);
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (uint32_t at = count; at-- > 0;) {
      if (may_wait[at]) continue;
      // A call is taken to wait if any other function does.
      bool waits = code_.ops[at].flow == kCall &&
                   waiting_functions.size() > waiting_functions.count(facts_[at].function);
      for_each_successor(at, [&](uint32_t next) { waits |= may_wait[std::min(next, count)]; });
      may_wait[at] = waits;
      changed |= waits;
    }
  }
  std::vector<bool> partings(count + 1);
  for (uint32_t at = 0; at < count; ++at) {
    const ptx::Op& op = code_.ops[at];
    if (!facts_[at].is_guarded) continue;
    if (op.flow == kBranch) partings[at] = may_wait[std::min(op.target, count)] != may_wait[at + 1];
    if (op.flow == kExit || op.flow == kReturn) partings[at] = may_wait[at + 1];
  }
  return partings;
}

// Within one function.
bool ControlFlow::leads(uint32_t from, uint32_t to) {
  const auto [entry, is_new] = reached_.try_emplace(from, code_.ops.size());
  std::vector<bool>& reached = entry->second;
  if (!is_new) return reached[to];
  for (std::vector<uint32_t> pending = {from}; !pending.empty();) {
    const uint32_t at = pending.back();
    pending.pop_back();
    if (at >= code_.steps.size() || reached[at]) continue;
    reached[at] = true;
    for_each_successor(at, [&](uint32_t next) { pending.push_back(next); });
  }
  return reached[to];
}

}  // namespace heddle::checks
