#include "sc_models/checks/control_flow.h"

namespace heddle::checks {

bool ControlFlow::lies_beyond(const Point& later, const Point& point) {
  const bool in_one_call = later.in_kernel == point.in_kernel;
  const uint32_t from = in_one_call ? point.position : point.in_kernel;
  const uint32_t to = in_one_call ? later.position : later.in_kernel;
  return leads(from, to) && !leads(to, from);
}

// Within one function.
bool ControlFlow::leads(uint32_t from, uint32_t to) {
  using enum ptx::Flow;
  const auto [entry, is_new] = reached_.try_emplace(from, code_.ops.size());
  std::vector<bool>& reached = entry->second;
  if (!is_new) return reached[to];
  for (std::vector<uint32_t> pending = {from}; !pending.empty();) {
    const uint32_t at = pending.back();
    pending.pop_back();
    if (at >= code_.steps.size() || reached[at]) continue;
    reached[at] = true;
    const ptx::Op& op = code_.ops[at];
    if (op.flow == kBranch) pending.push_back(op.target);
    if (op.flow == kBranchTable)
      pending.insert(pending.end(), code_.tables[op.target].begin(), code_.tables[op.target].end());
    const bool leaves =
        op.flow == kBranch || op.flow == kBranchTable || op.flow == kReturn || op.flow == kExit;
    if (!leaves || facts_[at].is_guarded) pending.push_back(at + 1);
  }
  return reached[to];
}

}  // namespace heddle::checks
