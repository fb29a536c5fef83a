#include "sc_models/checks/anchors.h"

namespace heddle::checks {

namespace {

// In the place of a Source's id, for what the latest return has handed back.
constexpr uint32_t kReturned = ~0U;

}  // namespace

auto Anchors::kept_by(const ptx::Warp& warp) -> std::unordered_map<uint32_t, Kept>& {
  return kept_[warp][warp.context().warp_index];
}

void Anchors::keep(const ptx::Warp& warp, const ptx::Op& op, ptx::LaneMask lanes) {
  const ptx::Context& context = warp.context();
  const uint32_t position = run_.position_of(op);
  ptx::for_each_lane(run_.facts[position].kept, [&](unsigned result) {
    Kept& kept = kept_by(warp)[2 * position + result];
    // A recursive call's values replace its caller's.
    if (std::exchange(kept.call, context.stack) != context.stack) kept.lanes = 0;
    kept.lanes |= lanes;
    const uint64_t* const row = context.row<uint64_t>(op.operands[result]);
    ptx::for_each_lane(lanes, [&](unsigned lane) { kept.values[lane] = row[lane]; });
    if (!run_.facts[position].takes_result) return;
    const Kept& returned = kept_by(warp)[kReturned];
    ptx::for_each_lane(lanes & returned.lanes,
                       [&](unsigned lane) { kept.values[lane] = returned.values[lane]; });
  });
}

void Anchors::hand_back(const ptx::Warp& warp, const Sources& roots, ptx::LaneMask lanes) {
  Kept& returned = kept_by(warp)[kReturned];
  returned.lanes &= ~lanes;
  if (roots.size() == 0) return;
  select(warp, roots);
  ptx::for_each_lane(lanes, [&](unsigned lane) {
    const Anchor anchor = of(lane);
    if (!anchor.object) return;
    returned.values[lane] = anchor.is_named ? anchor.object.start : anchor.pointer;
    returned.lanes |= 1U << lane;
  });
}

void Anchors::select(const ptx::Warp& warp, const Sources& roots) {
  candidates_.clear();
  frame_ = warp.running().frame;
  is_fixed_ = true;
  collect(warp, roots, *frame_);
}

void Anchors::collect(const ptx::Warp& warp, const Sources& roots, const Frame& frame) {
  const Objects& objects = run_.objects;
  for (const Source& root : roots) {
    if (root.kind == Source::kParameter) {
      const uint64_t pointer = objects.parameter(root.id);
      candidates_.push_back({{objects.given(pointer), pointer, root}});
    } else if (root.kind == Source::kVariable) {
      candidates_.push_back({{objects.variable(root.id), 0, root, true}});
    } else if (root.kind == Source::kLocal) {
      is_fixed_ = is_fixed_ && frame.caller == nullptr;
      candidates_.push_back({{objects.local(root.id, frame), 0, root, true}});
    } else if (root.kind == Source::kArgument) {
      is_fixed_ = false;
      collect(warp, run_.facts[run_.position_of(*frame.call)].arguments[root.id], *frame.caller);
    } else {
      is_fixed_ = false;
      const Kept& kept = kept_by(warp)[root.id];
      if (kept.call == &frame.stack) candidates_.push_back({{.source = root}, &kept});
    }
  }
}

bool Anchors::is_uniform(ptx::LaneMask lanes) const {
  uint64_t differences = 0;
  for (const auto& [anchor, kept] : candidates_) {
    if (kept == nullptr) continue;
    const uint64_t first = kept->values[std::countr_zero(lanes)];
    differences |= lanes & ~kept->lanes;
    ptx::for_each_lane(
        lanes, [&, kept = kept](unsigned lane) { differences |= kept->values[lane] ^ first; });
  }
  return differences == 0;
}

Anchor Anchors::of(unsigned lane) {
  const Anchor* found = nullptr;
  for (auto& [anchor, kept] : candidates_) {
    if (kept != nullptr) {
      if ((kept->lanes >> lane & 1) == 0) continue;
      anchor.pointer = kept->values[lane];
      if (!anchor.object.holds(anchor.pointer))
        anchor.object = run_.objects.at(anchor.pointer, frame_);
    }
    if (!anchor.object || anchor.object.kind == Object::kUnchecked) continue;
    if (found != nullptr) return {};
    found = &anchor;
  }
  return found != nullptr ? *found : Anchor{};
}

}  // namespace heddle::checks
