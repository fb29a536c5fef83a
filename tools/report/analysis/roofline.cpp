#include <fmt/core.h>

#include <algorithm>

#include "tools/report/analysis/tables.h"
#include "tools/report/text.h"

namespace heddle::report {
namespace {

// Arithmetic that would take less of the time than this, even at its peak, is beside the point.
constexpr double kNegligible = 0.01;

struct Work {
  const char* name;
  double done;
  double peak;  // For the whole GPU in one cycle.

  double least_cycles() const { return done > 0 ? done / peak : 0; }
};

// The kind of arithmetic that needs the most time, or else instructions.
Work chief_work(const Figures& figures) {
  const GpuConfig& config = *figures.run.config;
  const Counts& counters = figures.counters;
  const auto multiply_adds = [&](GpuConfig::ExecutionUnit unit) {
    return 2.0 * unit.lanes * config.sm.count;
  };
  const double tensor_peak = multiply_adds(config.units.tensor);
  const Work most = std::max(
      {Work{"FP32 operations", counters["sm.fp32_flops"], multiply_adds(config.units.fp32)},
       Work{"FP64 operations", counters["sm.fp64_flops"], multiply_adds(config.units.fp64)},
       Work{"FP16 operations", counters["sm.fp16_flops"], 2 * multiply_adds(config.units.fp16)},
       Work{"FP16 tensor operations",
            counters["sm.tensor_cycles"] * tensor_peak / figures.peaks.slots, tensor_peak}},
      [](const Work& a, const Work& b) { return a.least_cycles() < b.least_cycles(); });
  const Work instructions{"thread instructions", counters["sm.active_lanes"],
                          kWarpLanes * figures.peaks.slots};
  return most.least_cycles() > kNegligible * instructions.least_cycles() ? most : instructions;
}

}  // namespace

Table roofline(const Figures& figures) {
  Table table{"roofline",
              "Roofline",
              {{"Level"},
               {"Work"},
               {"Intensity", "per byte"},
               {"Achieved", "G/s"},
               {"Peak", "G/s"},
               {"Bandwidth", "GB/s"}}};
  if (!(figures.working_cycles > 0)) return table;
  const Work work = chief_work(figures);
  if (work.done <= 0) return table;
  const double giga = figures.peaks.clock / 1e9;
  const double rate = work.done / figures.working_cycles;
  const auto add_level = [&](const char* name, double bytes, double peak) {
    if (peak > 0)
      table.rows.push_back(
          {name, work.name, ratio(work.done, bytes), rate * giga, work.peak * giga, peak * giga});
  };
  add_level("L2", figures.l2_bytes, figures.peaks.l2);
  add_level("DRAM", figures.dram_bytes, figures.peaks.dram);
  // A discrete GPU always fetches a few commands from there.
  if (figures.run.config->memory.integrated || figures.use_of(Resource::kLink) >= 10 * kNegligible)
    add_level("System memory", figures.link_bytes, figures.peaks.link);
  table.note = fmt::format("Its {} run at {} of their peak.", work.name, percent(rate / work.peak));
  return table;
}

}  // namespace heddle::report
