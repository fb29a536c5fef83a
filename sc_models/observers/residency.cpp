#include "sc_models/observers/residency.h"

#include <algorithm>

namespace heddle {
namespace {

constexpr uint64_t kStillThere = ~uint64_t{0};

}  // namespace

Residency::Residency(Probes& probes, Launches& launches, const GpuConfig& config)
    : launches_(launches), sms_(config.sm.count) {
  subscriptions_.add(probes.block_started, this, &Residency::start);
  subscriptions_.add(probes.block_ended, this, &Residency::end);
  // Loosely timed, the host finishes a block before it starts those that ran beside it.
  subscriptions_.add(launches.ended, [this](const KernelEvent&) {
    for (Sm& sm : sms_) check_if_empty(sm);
  });
}

Resources Residency::held(uint32_t sm, uint64_t cycle) const {
  Resources sum;
  for (const Stay& stay : sms_[sm].slots) {
    if (stay.end > cycle) sum.give_back(stay.needs);
  }
  return sum;
}

void Residency::start(const BlockEvent& block) {
  const KernelEvent* const kernel = launches_.find(block.launch);
  if (kernel == nullptr) return;
  sms_[block.sm].is_empty = false;
  std::vector<Stay>& slots = sms_[block.sm].slots;
  // Loosely timed, a block that had to wait starts just as the one whose place it takes ends.
  auto slot = std::ranges::find(slots, block.cycle, &Stay::end);
  if (slot == slots.end())
    slot = std::ranges::find_if(slots, [&](const Stay& other) { return other.end < block.cycle; });
  if (slot == slots.end()) slot = slots.emplace(slots.end());

  const auto number = static_cast<uint32_t>(slot - slots.begin());
  const auto threads = static_cast<uint32_t>(kernel->needs.threads);
  const bool has_warps = block.first_warp != kNone;
  *slot = {
      .launch = block.launch,
      .block = block.block,
      .needs = kernel->needs,
      .sm = block.sm,
      .slot = number,
      .first_thread = has_warps ? block.first_warp * ptx::kLanes : number * threads,
      .last_thread = (has_warps ? (block.last_warp + 1) * ptx::kLanes : (number + 1) * threads) - 1,
      .start = block.cycle,
      .end = kStillThere};
  started(*slot);
}

void Residency::end(const BlockEvent& block) {
  Sm& sm = sms_[block.sm];
  const auto stay = std::ranges::find_if(sm.slots, [&](const Stay& other) {
    return other.launch == block.launch && other.block == block.block;
  });
  if (stay == sm.slots.end()) return;
  stay->end = block.cycle;
  stay->completed = block.completed;
  ended(*stay);
  const KernelEvent* const kernel = launches_.find(block.launch);
  if (kernel == nullptr || kernel->statistics.mode == Mode::kCycleLevel) check_if_empty(sm);
}

void Residency::check_if_empty(Sm& sm) {
  if (sm.is_empty) return;
  const Stay& last = *std::ranges::max_element(sm.slots, {}, &Stay::end);
  if (last.end == kStillThere) return;
  sm.is_empty = true;
  emptied({last.end, last.sm, last.launch});
}

}  // namespace heddle
