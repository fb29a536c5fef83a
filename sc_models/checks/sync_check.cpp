// Barriers that not all threads reach, and collectives with wrong masks.
#include <fmt/format.h>

#include "ptx_frontend/exec/region.h"
#include "ptx_frontend/exec/shuffle.h"
#include "sc_models/checks/checked_launch.h"
#include "sc_models/checks/control_flow.h"

namespace heddle::checks {
namespace {

using ptx::Flow;
using ptx::kLanes;
using ptx::LaneMask;

constexpr const char* kDivergent = "sync: divergent barrier";
constexpr const char* kWrongMask = "sync: wrong warp mask";

class SyncCheck : public ptx::Watcher {
 public:
  explicit SyncCheck(CheckedLaunch& run)
      : run_(run), flow_(run.code, run.facts), partings_(flow_.find_partings()) {
    has_waits_ = std::any_of(run.code.ops.begin(), run.code.ops.end(), [](const ptx::Op& op) {
      return op.flow == Flow::kBarrier || op.flow == Flow::kCollective;
    });
  }

  bool wants(uint32_t position) const override {
    return run_.code.ops[position].flow == Flow::kCollective || parting_at(position) ||
           is_telling_store(position);
  }

  void block_started(ptx::RunningBlock& block) override {
    Block& state = blocks_[block];
    state.warps.resize(block.warps().size());
    for (Trail& trail : state.warps) trail.clear();
    state.first.reset();
  }

  void before(ptx::Warp& warp, const ptx::Op& op, LaneMask lanes) override {
    if (op.flow == Flow::kCollective) return;
    Trail& trail = blocks_[warp].warps[warp.context().warp_index];
    const uint32_t position = run_.position_of(op);
    if (const std::optional<uint32_t> parting = parting_at(position)) {
      trail.partings.set(warp.running().lanes, *parting);
      if (!is_telling_store(position)) return;
    }
    if (!is_local(warp, op, lanes)) trail.stores.set(lanes, point_of(op, warp.running().frame));
  }

  void arrived(ptx::Warp& warp) override {
    if (warp.arrival().threads != 0) return;
    std::optional<Waiter>& first = blocks_[warp].first;
    for (const ptx::Warp::Path& path : warp.at_barrier()) {
      const Point point = point_of(*path.op, path.frame);
      if (first && first->point == point) continue;
      const Waiter waiter = {point, run_.site_of(warp, *path.op, std::countr_zero(path.lanes))};
      if (!first) first = waiter;
      if (!must_be_one(*first, waiter)) continue;
      run_.report(kDivergent, waiter.site, first->site.position, [&] {
        return fmt::format("one barrier is reached {}\nand another {}", run_.describe(first->site),
                           run_.describe(waiter.site));
      });
    }
  }

  void released(ptx::RunningBlock& block, uint32_t /*barrier*/, uint32_t /*waiting*/) override {
    Block& state = blocks_[block];
    if (!state.first) return;
    const Waiter waiter = *std::exchange(state.first, std::nullopt);
    for (const auto& warp : block.warps()) {
      report_skips(kDivergent, "the barrier", *warp, ptx::kAllLanes, waiter);
      state.warps[warp->context().warp_index].clear();
    }
  }

  void met(ptx::Warp& warp, const ptx::Op& op, LaneMask lanes) override {
    const ptx::Exchange& exchange = warp.context().exchange;
    const auto is_full = [](LaneMask members) { return members == ptx::kAllLanes; };
    if (lanes == ptx::kAllLanes &&
        std::all_of(exchange.members.begin(), exchange.members.end(), is_full))
      return;
    LaneMask named = 0;
    ptx::for_each_lane(lanes, [&](unsigned lane) {
      named |= exchange.members[lane];
      check_mask(warp, op, lane);
    });
    if ((named & ~warp.live()) == 0) return;
    report_skips(kWrongMask, "the instruction", warp, named,
                 {point_of(op, CheckedLaunch::frame_at(warp, op)),
                  run_.site_of(warp, op, std::countr_zero(lanes))});
  }

  void faulted(const ptx::Warp& warp, const ptx::Op& op, const ptx::LaneFault& fault) override {
    if (op.flow != Flow::kBarrier && op.flow != Flow::kCollective) return;
    const Site site = run_.site_of(warp, op, fault.lane);
    run_.report(op.flow == Flow::kBarrier ? kDivergent : kWrongMask, site, site.position,
                [&] { return fmt::format("{}\n{}", run_.describe(site), fault.cause); });
  }

 private:
  struct Waiter {
    Point point;
    Site site;
  };

  template <class Value>
  struct Latest {
    LaneMask lanes = 0;
    std::array<Value, kLanes> values;

    void set(LaneMask those, const Value& value) {
      lanes |= those;
      if (those == ptx::kAllLanes) return values.fill(value);
      ptx::for_each_lane(those, [&](unsigned lane) { values[lane] = value; });
    }
    std::optional<Value> of(unsigned lane) const {
      return (lanes >> lane & 1) != 0 ? std::optional(values[lane]) : std::nullopt;
    }
  };

  // Where a warp's lanes have been since the block's last barrier.
  struct Trail {
    Latest<Point> stores;
    Latest<uint32_t> partings;

    void clear() { stores.lanes = partings.lanes = 0; }
  };

  struct Block {
    std::vector<Trail> warps;
    std::optional<Waiter> first;  // At the barrier of the whole block.
  };

  // Watchers do not hear of a branch that no lane takes, so the op before it stands in for it.
  std::optional<uint32_t> parting_at(uint32_t position) const {
    if (partings_[position]) return position;
    if (partings_[position + 1] && run_.code.ops[position].flow == Flow::kNext) return position + 1;
    return std::nullopt;
  }

  bool is_telling_store(uint32_t position) const {
    const ptx::StepInfo& step = run_.code.steps[position];
    // A store that the compiler has merged from several places belongs to no line.
    const ptx::FunctionCode& function = run_.code.functions[run_.facts[position].function];
    const bool is_merged =
        run_.code.origins[position].innermost.line == 0 && !function.names->source_files.empty();
    return has_waits_ && ptx::touches_memory(step) && step.access.kind != ptx::AccessKind::kLoad &&
           step.access.space != ptx::Space::kLocal && !is_merged;
  }

  Point point_of(const ptx::Op& op, const Frame* frame) const {
    Point point = {run_.position_of(op), run_.position_of(op)};
    for (; frame != nullptr && frame->caller != nullptr; frame = frame->caller)
      point.in_kernel = run_.position_of(*frame->call);
    return point;
  }

  static bool is_local(const ptx::Warp& warp, const ptx::Op& op, LaneMask lanes) {
    return op.access.space == ptx::Space::kGeneric &&
           ptx::space_of_generic(ptx::lane_address(op, warp.context(), ptx::address_operand(op),
                                                   std::countr_zero(lanes))) == ptx::Space::kLocal;
  }

  // A compiler may copy a barrier, so they differ only if their lines do.
  bool must_be_one(const Waiter& a, const Waiter& b) const {
    if (a.point == b.point) return false;
    const auto outermost = [&](const Waiter& waiter) {
      return run_.code.origins[waiter.point.in_kernel].outermost;
    };
    return run_.facts[a.point.position].is_aligned && run_.facts[b.point.position].is_aligned &&
           (run_.places.text(a.site.position) != run_.places.text(b.site.position) ||
            outermost(a) != outermost(b));
  }

  // A thread may return early, and then nobody waits for it. But it has gone round the others'
  // meeting if it stored something in the code beyond, or if no return can explain it.
  void report_skips(const char* problem, const char* what, const ptx::Warp& warp, LaneMask expected,
                    const Waiter& waiter) {
    const uint32_t first_thread = warp.context().warp_index * kLanes;
    expected &= low_bits(std::min(run_.launch.block_threads() - first_thread, kLanes));
    if ((expected & ~warp.live()) == 0) return;
    const Trail& trail = blocks_[warp].warps[warp.context().warp_index];
    ptx::for_each_lane(expected & ~warp.live(), [&](unsigned lane) {
      const std::optional<Point> store = trail.stores.of(lane);
      const auto may_return = [&](uint32_t position) {
        return run_.places.may_return(position, trail.partings.of(lane));
      };
      if (!(store && flow_.lies_beyond(*store, waiter.point)) &&
          (may_return(waiter.site.position) || may_return(waiter.point.in_kernel)))
        return;
      run_.report(problem, waiter.site, waiter.site.position, [&] {
        return fmt::format(
            "{} is reached {}\nit waits for thread ({}), which went past it", what,
            run_.describe(waiter.site),
            fmt::join(ptx::coordinates(first_thread + lane, run_.launch.block), ","));
      });
    });
  }

  void check_mask(const ptx::Warp& warp, const ptx::Op& op, unsigned lane) {
    const ptx::Exchange& exchange = warp.context().exchange;
    const LaneMask mask = exchange.members[lane];
    const auto report = [&](const char* cause, unsigned other) {
      const Site site = run_.site_of(warp, op, lane);
      run_.report(kWrongMask, site, site.position, [&] {
        return fmt::format("the mask {:#010x} is given {}\n{}", mask, run_.describe(site),
                           fmt::format(fmt::runtime(cause), other, exchange.members[other]));
      });
    };
    if ((mask >> lane & 1) == 0) return report("it lacks that thread's own lane, {}", lane);
    const LaneMask group = mask & exchange.present;
    for (LaneMask rest = group; rest != 0; rest &= rest - 1) {
      const unsigned other = std::countr_zero(rest);
      if (exchange.members[other] != mask)
        return report("it names lane {}, which gives the mask {:#010x}", other);
    }
    const OpFacts& facts = run_.facts[run_.position_of(op)];
    if (facts.meeting < Meeting::kUp || (facts.certain & 1) == 0) return;
    // In a reduction or a scan, only the lane at one end needs every value to be good.
    if (facts.meeting == Meeting::kDown && (group & low_bits(lane)) != 0) return;
    if (facts.meeting == Meeting::kUp) return;
    const auto operand = [&](size_t index) {
      return warp.context().row<uint32_t>(op.operands[index])[lane];
    };
    const ptx::Shuffle kind = facts.meeting == Meeting::kDown        ? ptx::Shuffle::kDown
                              : facts.meeting == Meeting::kButterfly ? ptx::Shuffle::kButterfly
                                                                     : ptx::Shuffle::kIndex;
    const int source =
        ptx::shuffle_source(kind, lane, operand(ptx::kFirst), operand(ptx::kSecond)).lane;
    if ((group >> source & 1) == 0) report("it reads lane {}, which does not take part", source);
  }

  CheckedLaunch& run_;
  ControlFlow flow_;
  const std::vector<bool> partings_;
  bool has_waits_ = false;
  PerBlock<Block> blocks_;
};

}  // namespace

std::unique_ptr<ptx::Watcher> make_sync_check(CheckedLaunch& launch) {
  return std::make_unique<SyncCheck>(launch);
}

}  // namespace heddle::checks
