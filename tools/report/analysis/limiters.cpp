#include "tools/report/analysis/limiters.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/report/analysis/lines.h"
#include "tools/report/text.h"

namespace heddle::report {
namespace {

constexpr double kLaunchLimits = 0.8;
constexpr double kBarrierSlots = 0.25;
constexpr double kBarrierWarpTime = 0.4;
constexpr size_t kMaxFindings = 3;

std::optional<Finding> find_launch_cost(const Figures& figures) {
  // A launch that was cut off or stopped may have had any amount of work ahead of it.
  const Kernel& kernel = figures.kernel;
  if (!(figures.launch_share >= kLaunchLimits) ||
      kernel.unended + kernel.stopped == kernel.launches)
    return std::nullopt;
  return Finding{"Launch cost",
                 "The kernel does so little that starting it takes most of its time.",
                 {fmt::format("launching takes {} of its cycles", percent(figures.launch_share)),
                  fmt::format("each launch takes {} cycles, and then works for {}",
                              whole(figures.run.config->launch.latency),
                              whole(figures.working_cycles / kernel.launches))},
                 std::nullopt,
                 "Give each launch more work, or fuse it with the kernels before and after it."};
}

std::optional<Finding> find_barriers(const Figures& figures) {
  const Measure waits = only(is_barrier, cost(kWaited));
  const double warp_time = ratio(total(figures.run, figures.kernel, waits),
                                 total(figures.run, figures.kernel, cost(kCycles)));
  const double slots = figures.slot_share("sm.stall_barrier");
  if (!(slots >= kBarrierSlots) && !(warp_time >= kBarrierWarpTime)) return std::nullopt;
  Finding finding{
      "Barriers",
      "Warps spend much of their time waiting for the rest of their block.",
      {fmt::format("in {} of the issue slots all warps are at barriers", percent(slots))},
      blame(figures.run, figures.kernel, waits, "the wait at barriers"),
      "Share the work between barriers evenly, use smaller blocks so that others can "
      "run meanwhile, or exchange data within warps by shuffles."};
  if (warp_time > 0)
    finding.evidence.push_back(
        fmt::format("warps wait at them for {} of their lives", percent(warp_time)));
  return finding;
}

Finding describe_memory_latency(const Figures& figures) {
  Finding finding{"Memory latency",
                  "Warps wait for loads, and too few are in flight to use the memory's bandwidth.",
                  {},
                  blame(figures.run, figures.kernel,
                        only([](const CodeRow& row) { return !is_barrier(row); }, cost(kWaited)),
                        "the wait for memory"),
                  "Have each thread start several independent loads before it uses any, load wider "
                  "values, or keep reused data in shared memory."};
  if (figures.mean_latency > 0)
    finding.evidence.push_back(fmt::format("a reply takes {} cycles", whole(figures.mean_latency)));
  const Resource& memory = figures.busiest(false);
  finding.evidence.push_back(fmt::format("{} runs at only {}", memory.name, percent(memory.use)));
  return finding;
}

std::optional<Finding> describe_stall(const Figures& figures, std::string_view counter) {
  if (counter == "sm.stall_memory") return describe_memory_latency(figures);
  const auto finding = [&](const char* title, const char* summary, const char* advice) {
    const Measure own_cycles = [](const CodeRow&, const Costs& costs) {
      return costs[kCycles] - costs[kWaited];
    };
    return Finding{title,
                   summary,
                   {},
                   blame(figures.run, figures.kernel, own_cycles, "the wait to issue"),
                   advice};
  };
  if (counter == "sm.stall_dependency") {
    return finding("Dependent instructions",
                   "Instructions wait for the results of those just before them.",
                   "Give each thread independent chains of work, as with several accumulators, or "
                   "run more warps.");
  }
  if (counter == "sm.stall_fetch") {
    return finding("Branch latency", "Warps wait for the instruction that follows a jump.",
                   "Unroll short loops, and inline small functions.");
  }
  if (counter == "sm.stall_sleep")
    return finding("Sleeping", "Warps are asleep in nanosleep.", "Sleep for less time.");
  if (counter == "sm.stall_memory_queue") {
    return finding("Memory queue",
                   "Warps are ready, but the way into L1 or the texture unit is full.",
                   "Make fewer and wider accesses, and spread them over more addresses.");
  }
  return std::nullopt;
}

// When nothing is saturated, the commonest use of an issue slot is the limiter. If that is no
// stall, the busiest part of the SM is, for want of a better one.
std::optional<Finding> find_commonest_stall(const Figures& figures, bool must_find) {
  const SlotUse& most =
      *std::max_element(kSlotUses.begin(), kSlotUses.end() - 1, [&](SlotUse a, SlotUse b) {
        return figures.counters[a.counter] < figures.counters[b.counter];
      });
  std::optional<Finding> finding = describe_stall(figures, most.counter);
  if (!finding && !must_find) return std::nullopt;
  if (!finding) {
    finding = describe_resource(figures, figures.busiest(true));
    finding->summary = "Nothing is saturated, but this is the busiest part of the SM.";
  }
  finding->evidence.insert(finding->evidence.begin(),
                           fmt::format("“{}” takes {} of the issue slots that have a warp",
                                       most.name, percent(figures.slot_share(most.counter))));
  return finding;
}

}  // namespace

std::vector<Finding> find_limiters(const Figures& figures) {
  if (!(figures.working_cycles > 0) || figures.occupied_slots <= 0) return {};
  std::vector<Finding> findings = find_waste(figures);
  const std::optional<Finding> memory = find_saturated_memory(figures);
  const std::optional<Finding> idle = find_idle_sms(figures);
  const std::optional<Finding> sm = find_saturated_sm(figures);
  // More SMs are no help against a full memory system, nor more warps against any full resource.
  for (const std::optional<Finding>& finding :
       {memory, memory ? std::nullopt : idle, sm,
        memory || idle || sm ? std::nullopt : find_low_occupancy(figures),
        memory || sm ? std::nullopt : find_barriers(figures)}) {
    if (finding) findings.push_back(*finding);
  }
  if (!memory && !sm) {
    if (const std::optional<Finding> stall = find_commonest_stall(figures, findings.empty()))
      findings.push_back(*stall);
  }
  if (const std::optional<Finding> launch = find_launch_cost(figures))
    findings.insert(findings.begin(), *launch);
  findings.resize(std::min(findings.size(), kMaxFindings));
  return findings;
}

}  // namespace heddle::report
