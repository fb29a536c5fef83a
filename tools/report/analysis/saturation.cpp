// Resources that run near their peak.
#include <fmt/core.h>

#include <algorithm>

#include "tools/report/analysis/limiters.h"
#include "tools/report/analysis/lines.h"
#include "tools/report/text.h"

namespace heddle::report {
namespace {

// A channel is a hot spot if it is this many times as busy as the mean.
constexpr double kHotSpot = 2;
// Page walks at the start and the last blocks at the end pull a short kernel's mean down. So it is
// enough for a resource to be saturated for this share of the time.
constexpr double kSustained = 1.0 / 3;

double saturated_share(const Figures& figures, Resource::Kind kind) {
  double cycles = 0;
  for (const Interval& point : figures.kernel.activity.timeline) {
    const Counts& counters = point.counters;
    const double least_cycles =
        kind == Resource::kDram
            ? (counters["dram.read_bytes"] + counters["dram.write_bytes"]) / figures.peaks.dram
        : kind == Resource::kL2 ? kSectorBytes * l2_sectors(counters) / figures.peaks.l2
                                : busier_link_bytes(counters) / figures.peaks.link;
    if (least_cycles >= kSaturated * point.cycles) cycles += point.cycles;
  }
  return std::min(cycles / figures.working_cycles, 1.0);
}

std::string rate(const Figures& figures, double bytes, double peak) {
  return fmt::format("{:.1f} GB/s of {:.1f}", figures.gigabytes_per_second(bytes),
                     peak * figures.peaks.clock / 1e9);
}

}  // namespace

Finding describe_resource(const Figures& figures, const Resource& resource) {
  const Counts& counters = figures.counters;
  const std::string use = fmt::format("{}: {} of the peak", resource.name, percent(resource.use));
  const auto most = [&](const Measure& measure, const char* what) {
    return blame(figures.run, figures.kernel, measure, what);
  };
  switch (resource.kind) {
    case Resource::kDram:
      return {"DRAM bandwidth",
              "The kernel moves data about as fast as the GPU's memory can.",
              {use, rate(figures, figures.dram_bytes, figures.peaks.dram)},
              most(cost(kL2MissSectors), "the sectors that miss in L2"),
              "Move fewer bytes: use narrower types, reuse data while they are in a cache, or fuse "
              "kernels that pass over the same arrays."};
    case Resource::kL2:
      return {"L2 bandwidth",
              "The SMs ask L2 for data about as fast as it can answer.",
              {use, rate(figures, figures.l2_bytes, figures.peaks.l2)},
              most(cost(kTransactions), "the transactions"),
              "Reuse data within the block, in shared memory, L1 or registers."};
    case Resource::kLink: {
      const bool is_integrated = figures.run.config->memory.integrated;
      return {is_integrated ? "DRAM bandwidth" : "Host-link bandwidth",
              "The kernel moves data to or from system memory about as fast as the link can.",
              {use, rate(figures, busier_link_bytes(counters), figures.peaks.link)},
              most(cost(kL2MissSectors), "the sectors that miss in L2"),
              is_integrated ? "Move fewer bytes: use narrower types, or reuse data in the caches."
                            : "Copy the data into the GPU's own memory, and work on them there."};
    }
    case Resource::kChannel:
      return {
          "One memory channel",
          "The addresses crowd into one channel, while the others have little to do.",
          {use, fmt::format("the mean is {}", percent(std::max(figures.use_of(Resource::kDram),
                                                               figures.use_of(Resource::kL2))))},
          most(cost(kLatencyCycles), "the time in the memory system"),
          "Spread the accesses over more addresses, or keep the hot data in shared memory."};
    case Resource::kLoadStore:
      return {"Load/store unit",
              "The SM's one path to shared memory and L1 is nearly always in use.",
              {use},
              most(
                  [](const CodeRow&, const Costs& costs) {
                    return costs[kSharedCycles] +
                           std::max(costs[kGlobalAccesses], costs[kTransactions]);
                  },
                  "the accesses"),
              "Keep reused values in registers, as by computing several results in each thread."};
    case Resource::kIssue:
      return {"Issue rate",
              "The schedulers issue instructions about as fast as they can.",
              {use},
              most(cost(kIssued), "the instructions"),
              "Execute fewer instructions: unroll loops, and move index arithmetic out of them."};
    case Resource::kUnit:
      break;
  }
  return {"Compute: " + resource.name,
          "Arithmetic of one kind keeps its execution unit busy.",
          {use, fmt::format("{} of the issue slots are used",
                            percent(figures.use_of(Resource::kIssue)))},
          most(cost(kIssued), "the instructions"),
          "Do less of this arithmetic, or use a cheaper type or an intrinsic."};
}

std::optional<Finding> find_saturated_memory(const Figures& figures) {
  const Resource& busiest = figures.busiest(false);
  const double sustained = saturated_share(figures, busiest.kind);
  if (busiest.use >= kSaturated || sustained >= kSustained) {
    if (figures.busiest(true).use * figures.busy_sms > busiest.use) return std::nullopt;
    Finding finding = describe_resource(figures, busiest);
    if (sustained >= kSustained)
      finding.evidence.push_back(fmt::format("saturated for {} of the time", percent(sustained)));
    return finding;
  }
  for (const Resource& channel : figures.resources) {
    if (channel.kind == Resource::kChannel && channel.use >= kSaturated &&
        channel.use >= kHotSpot * busiest.use) {
      return describe_resource(figures, channel);
    }
  }
  return std::nullopt;
}

std::optional<Finding> find_saturated_sm(const Figures& figures) {
  const Resource& busiest = figures.busiest(true);
  if (!(busiest.use >= kSaturated)) return std::nullopt;
  return describe_resource(figures, busiest);
}

}  // namespace heddle::report
