// Accesses out of bounds, and after free.
#include <fmt/core.h>

#include <set>

#include "ptx_frontend/exec/fault_text.h"
#include "ptx_frontend/exec/heap.h"
#include "ptx_frontend/exec/region.h"
#include "sc_models/checks/far_pointers.h"

namespace heddle::checks {
namespace {

using ptx::LaneMask;

constexpr const char* kOutOfBounds = "memory: access out of bounds";

// Whether every lane's value lies from `low` to `low + span`, where `span` lacks the top bit.
template <class Cell>
bool all_within(const Cell* row, Cell low, Cell span) {
  Cell strays = 0;
  for (unsigned lane = 0; lane < ptx::kLanes; ++lane) {
    const Cell offset = row[lane] - low;
    strays |= offset | (span - offset);
  }
  return strays >> (8 * sizeof(Cell) - 1) == 0;
}

template <class Cell>
bool all_within(const Cell* row, LaneMask lanes, Cell low, Cell span) {
  if (all_within(row, low, span)) return true;
  for (; lanes != 0; lanes &= lanes - 1) {
    if (static_cast<Cell>(row[std::countr_zero(lanes)] - low) > span) return false;
  }
  return true;
}

class MemoryCheck : public ptx::Watcher {
 public:
  explicit MemoryCheck(CheckedLaunch& run)
      : run_(run), anchors_(run), bounds_(run.code.steps.size()) {}

  bool wants(uint32_t position) const override {
    return ptx::touches_memory(run_.code.steps[position]) || run_.facts[position].kept != 0 ||
           run_.code.ops[position].flow == ptx::Flow::kReturn;
  }

  void before(ptx::Warp& warp, const ptx::Op& op, LaneMask lanes) override {
    const ptx::Context& context = warp.context();
    const Bounds& known = bounds_[run_.position_of(op)];
    const bool is_good =
        known.version == run_.allocations.version() &&
        (op.mode.wide_address
             ? all_within(context.row<uint64_t>(known.base), lanes, known.low, known.span)
             : all_within<uint32_t>(context.row<uint32_t>(known.base), lanes, known.low,
                                    known.span));
    if (!is_good) check(warp, op, lanes);
  }

  void after(ptx::Warp& warp, const ptx::Op& op, LaneMask lanes) override {
    if (run_.facts[run_.position_of(op)].kept != 0) anchors_.keep(warp, op, lanes);
  }

  void loaded(ptx::Warp& warp, const ptx::WarpAccess& access) override {
    after(warp, *access.op, access.request.lanes);
  }

  void faulted(const ptx::Warp& warp, const ptx::Op& op, const ptx::LaneFault& fault) override {
    using enum ptx::FaultKind;
    const char* const problem = fault.kind == kMisalignedAddress     ? "memory: misaligned access"
                                : fault.kind == kStackOverflow       ? "memory: stack overflow"
                                : fault.kind == kIllegalAddress      ? "memory: illegal access"
                                : fault.kind == kInvalidAddressSpace ? "memory: illegal access"
                                                                     : nullptr;
    if (problem == nullptr || op.run == &ptx::system_free || reported_.contains(&op)) return;
    const Site site = run_.site_of(warp, op, fault.lane);
    run_.report(problem, site, site.position, [&] {
      std::string text = fmt::format("{}\n{}", run_.describe(site), fault.cause);
      if (const Object object = run_.objects.at(fault.address, nullptr); object.allocation)
        text += fmt::format("\n{}", run_.objects.locate(fault.address, object));
      return text;
    });
  }

 private:
  // The values of an op's address register that are known to be good.
  struct Bounds {
    uint64_t version = 0;
    uint64_t low = 0;
    uint64_t span = 0;
    ptx::Slot base;
  };

  // If a pointer may be meant for another object, an access there is a finding only once the
  // pointer has also been used for the one that it points into.
  struct Habit {
    uint64_t object = 0;
    uint64_t other_object = 0;  // The latest that it may be meant for.
    bool is_used_inside = false;
    std::map<uint32_t, std::pair<Site, std::string>> strays;  // By position.
  };

  struct Access {
    const ptx::Warp& warp;
    const ptx::Op& op;
    const ptx::Touch& touch;
  };

  [[gnu::noinline]] void check(const ptx::Warp& warp, const ptx::Op& op, LaneMask lanes) {
    const uint32_t position = run_.position_of(op);
    if (op.flow == ptx::Flow::kReturn)
      return anchors_.hand_back(warp, run_.facts[position].roots[0], lanes);
    ptx::Touches room;
    const auto touches = find_touches(op, run_.code.steps[position], warp.context(), lanes, room);
    for (size_t i = 0; i < touches.size(); ++i) {
      anchors_.select(warp, run_.facts[position].roots[i]);
      const Object good = check({warp, op, touches[i]});
      const bool may_move = good.space == ptx::Space::kLocal && warp.running().frame->caller;
      if (touches.size() > 1 || !anchors_.is_fixed() || may_move || good.bytes < op.access.bytes)
        continue;
      const uint64_t start = good.start - ptx::generic_start(op.access.space, run_.launch);
      if (!op.mode.wide_address && start + good.bytes > INT32_MAX) continue;
      bounds_[position] = {run_.allocations.version(), start - op.offset,
                           good.bytes - op.access.bytes, ptx::address_operand(op)};
    }
  }

  // Returns an object that is right for the last lane, or none.
  Object check(const Access& access) {
    const ptx::Touch& touch = access.touch;
    if (touch.lanes == 0) return {};
    const bool is_uniform = anchors_.is_uniform(touch.lanes);
    Object good;
    ptx::for_each_lane(touch.lanes, [&](unsigned lane) {
      if (!is_uniform || !good.holds(touch.addresses[lane], touch.bytes_of(lane)))
        good = check(access, lane, anchors_.of(lane));
    });
    return good.kind == Object::kUnchecked ? Object{} : good;
  }

  Object check(const Access& access, unsigned lane, const Anchor& anchor) {
    const uint64_t address = access.touch.addresses[lane];
    const uint32_t bytes = access.touch.bytes_of(lane);
    // A pointer to freed memory may be the end of what lies before it.
    const bool is_stale = anchor.object.is_freed() && anchor.object.holds(address);
    const Object meant = anchor.object.is_freed() ? Object{} : anchor.object;
    if (meant.holds(address, bytes)) {
      if (!anchor.is_named) confirm(habit_of(anchor));
      return meant;
    }
    const Frame* const frame = access.warp.running().frame;
    const Object reached = is_stale ? anchor.object : run_.objects.at(address, frame);
    const bool is_allowed = reached.is_live() && reached.holds(address, bytes);
    if (is_allowed &&
        (!meant || ptx::space_of_generic(address) != ptx::space_of_generic(meant.start)))
      return reached;

    const Site site = run_.site_of(access.warp, access.op, lane);
    const auto explain = [&] {
      const Object named = meant ? meant : reached ? reached : run_.objects.nearest(address, frame);
      const ptx::Space space =
          named.space == ptx::Space::kConst ? named.space : ptx::space_of_generic(address);
      std::string text =
          fmt::format("{} {}\n{}", CheckedLaunch::describe(access.touch.access.kind, bytes, space),
                      run_.describe(site), run_.objects.locate(address, named));
      if (named.holds(address) && !named.holds(address, bytes)) {
        text += fmt::format("\nthe access goes {} past its end",
                            counted(address + bytes - named.start - named.bytes, "byte"));
      }
      if (reached && reached.start != named.start)
        text += fmt::format("\nit lands in {}", run_.objects.describe(reached));
      return text;
    };
    if (!is_allowed || !is_excused(anchor, reached, access.touch)) {
      reported_.insert(&access.op);
      run_.report(reached.is_freed() && !meant ? "memory: use after free" : kOutOfBounds, site,
                  site.position, explain);
    } else if (auto& strays = habit_of(anchor).strays; !strays.contains(site.position)) {
      strays[site.position] = {site, explain()};
    }
    return {};
  }

  bool is_excused(const Anchor& anchor, const Object& reached, const ptx::Touch& touch) {
    Habit& habit = habit_of(anchor);
    if (habit.is_used_inside) return false;
    if (habit.other_object != reached.start && !may_be_meant_for(run_, anchor, reached, touch))
      return false;
    habit.other_object = reached.start;
    return true;
  }

  Habit& habit_of(const Anchor& anchor) {
    Habit& habit = habits_[uint64_t{anchor.source.id} << 8 | anchor.source.kind];
    if (habit.object != anchor.object.start) habit = {anchor.object.start};
    return habit;
  }

  void confirm(Habit& habit) {
    if (std::exchange(habit.is_used_inside, true)) return;
    for (const auto& entry : std::exchange(habit.strays, {})) {
      const std::pair<Site, std::string>& stray = entry.second;
      run_.report(kOutOfBounds, stray.first, entry.first, [&] { return stray.second; });
    }
  }

  CheckedLaunch& run_;
  Anchors anchors_;
  std::vector<Bounds> bounds_;  // For each op.
  std::unordered_map<uint64_t, Habit> habits_;
  std::set<const ptx::Op*> reported_;  // Their faults are no news.
};

}  // namespace

std::unique_ptr<ptx::Watcher> make_memory_check(CheckedLaunch& launch) {
  return std::make_unique<MemoryCheck>(launch);
}

}  // namespace heddle::checks
