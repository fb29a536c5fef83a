// Each kind of waste estimates the share of the kernel's working time that it costs.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tools/report/analysis/limiters.h"
#include "tools/report/analysis/lines.h"
#include "tools/report/text.h"

namespace heddle::report {
namespace {

constexpr double kCostly = 0.3;
constexpr double kUncoalesced = 1.5;

struct Waste {
  double share = 0;
  Finding finding;
};

double memory_stalls(const Figures& figures) {
  return figures.slot_share("sm.stall_memory") + figures.slot_share("sm.stall_memory_queue");
}

// Waste inside the SM is hidden for as long as the memory system is saturated.
double unhidden(const Figures& figures, double share) {
  const double memory = figures.busiest(false).use;
  return memory >= kSaturated && memory > figures.busiest(true).use ? share * (1 - memory) : share;
}

// The part of `measure` that atomic instructions have; 0 if there are no costs by line.
double atomic_part(const Figures& figures, const Measure& measure) {
  const double all = total(figures.run, figures.kernel, measure);
  return all > 0 ? total(figures.run, figures.kernel, only(is_atomic, measure)) / all : 0;
}

Measure unless_atomic(const Measure& measure) {
  return only([](const CodeRow& row) { return !is_atomic(row); }, measure);
}

// The counters of kernels that overlap are shared, but their lines are their own.
double own_part(const Figures& figures, const Measure& measure, double counted) {
  if (!figures.kernel.overlapped || figures.kernel.costs.empty() || counted <= 0) return 1;
  return std::min(total(figures.run, figures.kernel, measure) / counted, 1.0);
}

double conflict_share(const Figures& figures) {
  const double conflicts = figures.counters["shared.conflicts"];
  return ratio(conflicts * own_part(figures, cost(kSharedConflicts), conflicts),
               figures.counters["sm.busy_cycles"]);
}

Waste bank_conflicts(const Figures& figures) {
  const Counts& counters = figures.counters;
  const double share = conflict_share(figures) * (1 - atomic_part(figures, cost(kSharedConflicts)));
  return {
      unhidden(figures, share),
      {"Bank conflicts",
       "Lanes of a warp ask the same bank of shared memory for different words, and have to "
       "take turns.",
       {fmt::format("{:.1f} extra turns for each shared access",
                    ratio(counters["shared.conflicts"], counters["shared.accesses"])),
        fmt::format("they hold the load/store unit for {} of the time", percent(share))},
       blame(figures.run, figures.kernel, unless_atomic(cost(kSharedConflicts)), "the conflicts"),
       "Let neighbouring lanes use neighbouring words: pad each row by one element, or swizzle "
       "the index."}};
}

Waste uncoalesced_access(const Figures& figures) {
  const Counts& counters = figures.counters;
  const double needed = counters["global.ideal_sectors"];
  const double beyond = counters["global.sectors"] - needed;
  const double wasted = beyond * own_part(figures, wasted_sectors(), beyond) *
                        (1 - atomic_part(figures, wasted_sectors()));
  if (!(ratio(needed + wasted, needed) >= kUncoalesced)) return {};

  // A cache may serve the unused bytes to a later access, and then they cost nothing beyond it.
  const auto excess = [&](double bytes) {
    return bytes > 0 ? std::max(0.0, 1 - needed * kSectorBytes / bytes) : 0;
  };
  const double part = wasted / counters["global.sectors"];
  const double beyond_l1 = std::max({figures.use_of(Resource::kDram) * excess(figures.dram_bytes),
                                     figures.use_of(Resource::kL2) * excess(figures.l2_bytes),
                                     figures.use_of(Resource::kLink) * excess(figures.link_bytes)});
  const double load_store = figures.use_of(Resource::kLoadStore) - conflict_share(figures);
  const double in_sm = unhidden(figures, part * std::max(memory_stalls(figures), load_store));
  return {
      std::max(std::min(part, beyond_l1), in_sm),
      {"Uncoalesced access",
       "The lanes of a warp use scattered addresses, so most of each sector that moves is not "
       "wanted.",
       {fmt::format("{:.1f} sectors for each access, where {:.1f} would do",
                    ratio(counters["global.sectors"], counters["global.accesses"]),
                    ratio(needed, counters["global.accesses"])),
        fmt::format("memory stalls take {} of the issue slots that have a warp",
                    percent(memory_stalls(figures)))},
       blame(figures.run, figures.kernel, unless_atomic(wasted_sectors()), "the wasted sectors"),
       "Let neighbouring lanes use neighbouring addresses: swap the indices, keep a structure "
       "of arrays, or transpose through shared memory."}};
}

// The lanes that the last warp of a block lacks are idle without any branch.
double lanes_present(const Figures& figures) {
  const double threads = figures.kernel.shape.threads();
  return ratio(threads, std::ceil(threads / kWarpLanes) * kWarpLanes);
}

// Idle lanes cost less while the warp waits for memory.
double cost_of_idle_lanes(const Figures& figures, double idle) {
  return unhidden(figures, idle * (1 - memory_stalls(figures) / 2));
}

std::string lanes_evidence(const Figures& figures) {
  return fmt::format("{:.1f} of 32 lanes are active in an instruction",
                     kWarpLanes * figures.lane_use);
}

Waste divergence(const Figures& figures) {
  const double splits = figures.counters["sm.divergent_branches"];
  if (splits == 0) return {};
  return {cost_of_idle_lanes(figures, 1 - figures.lane_use / lanes_present(figures)) *
              own_part(figures, cost(kDivergentBranches), splits),
          {"Divergence",
           "The lanes of a warp take different paths, which run one after the other.",
           {lanes_evidence(figures), "branches split a warp " + counted(splits, "time", "times")},
           blame(figures.run, figures.kernel, cost(kLostLanes), "the idle lanes"),
           "Arrange the work so that the lanes of a warp branch alike: sort or group it, or branch "
           "on the warp's number and not the thread's."}};
}

Waste partial_warps(const Figures& figures) {
  // In so small a grid the idle SMs matter more.
  if (figures.kernel.shape.blocks() < figures.peaks.sms) return {};
  return {cost_of_idle_lanes(figures, 1 - lanes_present(figures)),
          {"Partly filled warps",
           "The block's size leaves lanes of its warps without a thread.",
           {"a block has " + counted(figures.kernel.shape.threads(), "thread", "threads"),
            lanes_evidence(figures)},
           std::nullopt,
           "Make the block's size a multiple of 32."}};
}

Waste atomics(const Figures& figures) {
  const Counts& counters = figures.counters;
  const double shared = conflict_share(figures) * atomic_part(figures, cost(kSharedConflicts));
  const double part = figures.kernel.costs.empty()
                          ? ratio(counters["l2.atomic_sectors"], l2_sectors(counters))
                          : atomic_part(figures, cost(kLatencyCycles));
  // An atomic without a result stalls no warp, so the time that no SM computes stands in.
  const double computing =
      std::max(figures.use_of(Resource::kIssue), figures.use_of(Resource::kUnit));
  const double dram = figures.use_of(Resource::kDram);
  const double global = part * (1 - computing) * (dram >= kSaturated ? 1 - dram : 1);
  const bool is_global = global > shared;
  Finding finding{"Atomics",
                  "Atomic operations on the same address, or in the same cache slice or bank, run "
                  "one after the other.",
                  {},
                  blame(figures.run, figures.kernel,
                        only(is_atomic, cost(is_global ? kLatencyCycles : kSharedConflicts)),
                        "the atomics' cost"),
                  "Combine values within the warp or the block first, or spread the updates over "
                  "several copies."};
  if (is_global) {
    finding.evidence = {
        fmt::format("atomics account for {} of the time spent in the memory system", percent(part)),
        counted(counters["l2.atomic_sectors"], "sector", "sectors") + " changed at L2"};
  } else {
    finding.evidence = {
        fmt::format("colliding atomics hold shared memory for {} of the time", percent(shared))};
  }
  return {is_global ? global : unhidden(figures, shared), finding};
}

}  // namespace

std::vector<Finding> find_waste(const Figures& figures) {
  std::multimap<double, Finding, std::greater<>> by_share;
  for (const auto rule : {bank_conflicts, uncoalesced_access, divergence, partial_warps, atomics}) {
    if (Waste waste = rule(figures); waste.share >= kCostly)
      by_share.emplace(waste.share, std::move(waste.finding));
  }
  std::vector<Finding> findings;
  findings.reserve(by_share.size());
  for (auto& [share, finding] : by_share) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace heddle::report
