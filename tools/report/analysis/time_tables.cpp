#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "tools/report/analysis/tables.h"

namespace heddle::report {
namespace {

// Beyond this many SMs or channels, neighbours share a row of a heat map.
constexpr size_t kMaxPlaces = 160;

struct Series {
  Column column;
  std::function<double(const Counts&, double cycles)> value;
};

std::vector<Series> all_series(const Peaks& peaks) {
  std::vector<Series> series;
  const auto add_rate = [&](Column column, const char* counter, double scale) {
    series.push_back({std::move(column), [=](const Counts& counters, double cycles) {
                        return scale * ratio(counters[counter], cycles);
                      }});
  };
  const auto add_ratio = [&](Column column, const char* part, const char* all, double scale) {
    series.push_back({std::move(column), [=](const Counts& counters, double) {
                        return scale * ratio(counters[part], counters[all]);
                      }});
  };
  add_rate({"Warp instructions", "per cycle", "IPC"}, "sm.warp_instructions", 1);
  add_rate({"Issued instructions", "per cycle", "IPC"}, "sm.issued", 1);
  for (const SlotUse& use : kSlotUses)
    add_rate({use.name, "%", "Issue slots"}, use.counter, 100 / peaks.slots);
  add_rate({"Resident blocks", "", "Resident blocks"}, "sm.block_cycles", 1);
  add_rate({"Busy SMs", "", "Resident blocks"}, "sm.busy_cycles", 1);
  add_ratio({"Active lanes", "%", "Divergence"}, "sm.active_lanes", "sm.issued", 100 / kWarpLanes);
  add_ratio({"Issues that split a warp", "%", "Divergence"}, "sm.divergent_branches", "sm.issued",
            100);
  for (const Cache& cache : kCaches) {
    series.push_back({{cache.name, "%", "Hit rates"}, [cache](const Counts& counters, double) {
                        return 100 * hit_rate(counters, cache.prefix);
                      }});
  }
  for (const auto& [name, counter] : {std::pair{"Read hits", "l2.read_hits"},
                                      {"Read misses", "l2.read_misses"},
                                      {"Merged reads", "l2.read_merges"},
                                      {"Write hits", "l2.write_hits"},
                                      {"Write misses", "l2.write_misses"},
                                      {"Atomics", "l2.atomic_sectors"}}) {
    add_rate({name, "sectors per cycle", "L2 reads and writes"}, counter, 1);
  }
  add_rate({"DRAM reads", "%", "DRAM use"}, "dram.read_bytes", 100 / peaks.dram);
  add_rate({"DRAM writes", "%", "DRAM use"}, "dram.write_bytes", 100 / peaks.dram);
  add_rate({"System memory reads", "%", "System memory use"}, "sysmem.read_bytes",
           100 / peaks.link);
  add_rate({"System memory writes", "%", "System memory use"}, "sysmem.write_bytes",
           100 / peaks.link);
  add_ratio({"Mean latency", "cycles", "Memory latency"}, "memory.latency_cycles",
            "memory.transactions", 1);
  return series;
}

// A row for each point, in which `fill` adds the cells after its start and end.
Table over_time(Table table, const Activity& activity,
                const std::function<void(const Interval&, std::vector<Cell>&)>& fill) {
  table.columns.insert(table.columns.begin(), {{"Start", "cycles"}, {"End", "cycles"}});
  double start = 0;
  for (const Interval& point : activity.timeline) {
    if (point.cycles == 0) continue;
    fill(point, table.rows.emplace_back(std::vector<Cell>{start, start + point.cycles}));
    start += point.cycles;
  }
  return table;
}

// A percentage: the sum of `part`, over that of `all` or else over `peak` in each cycle.
struct Heat {
  const char* id;
  const char* title;
  std::vector<const char*> part;
  std::vector<const char*> all;
  double peak = 0;
};

Table heat_map(const Activity& activity, const Heat& heat, Shares Interval::*shares,
               const char* place, size_t places) {
  Table table{heat.id, heat.title};
  if (std::isnan(heat.peak)) return table;
  const size_t step = (places + kMaxPlaces - 1) / kMaxPlaces;
  for (size_t first = 0; first < places; first += step) {
    const size_t last = std::min(first + step, places) - 1;
    table.columns.push_back({last == first ? fmt::format("{} {}", place, first)
                                           : fmt::format("{} {}–{}", place, first, last),
                             "%"});
  }
  return over_time(table, activity, [&](const Interval& point, std::vector<Cell>& row) {
    for (size_t first = 0; first < places; first += step) {
      const size_t end = std::min(first + step, places);
      const auto sum = [&](const std::vector<const char*>& names) {
        double result = 0;
        for (const char* name : names) {
          const auto found = (point.*shares).find(name);
          for (size_t i = first; i < end && found != (point.*shares).end(); ++i)
            result += found->second[i];
        }
        return result;
      };
      const double all =
          heat.all.empty() ? heat.peak * point.cycles * (end - first) : sum(heat.all);
      row.emplace_back(std::round(1000 * ratio(sum(heat.part), all)) / 10);
    }
  });
}

}  // namespace

std::vector<Table> time_tables(const Run& run, const Activity& activity) {
  if (activity.timeline.empty()) return {};
  const Peaks peaks(run.config);
  const std::vector<Series> series = all_series(peaks);
  Table plots{"timeline", "Plots"};
  for (const Series& one : series) plots.columns.push_back(one.column);
  std::vector<Table> tables{
      over_time(plots, activity, [&](const Interval& point, std::vector<Cell>& row) {
        for (const Series& one : series) row.emplace_back(one.value(point.counters, point.cycles));
      })};

  const double slots = peaks.slots / peaks.sms;
  for (const Heat& heat :
       {Heat{"sm_issue", "Issue slots used", {"sm.issued"}, {}, slots},
        Heat{"sm_memory_stalls", "Waiting for memory", {"sm.stall_memory"}, {}, slots},
        Heat{"sm_occupancy", "Occupancy", {"sm.warp_cycles"}, {}, peaks.warps_per_sm},
        Heat{"sm_l1_hits",
             "L1 hit rate",
             {"l1.read_hits"},
             {"l1.read_hits", "l1.read_misses", "l1.read_merges"}}}) {
    tables.push_back(heat_map(activity, heat, &Interval::sms, "SM", run.config->sm.count));
  }
  const uint32_t channels = run.config->memory.channels;
  for (const Heat& heat :
       {Heat{"channel_l2",
             "L2 use",
             {"l2.read_hits", "l2.read_misses", "l2.read_merges", "l2.write_hits",
              "l2.write_misses", "l2.atomic_sectors", "l2.bypass_sectors"},
             {},
             peaks.l2 / kSectorBytes / channels},
        Heat{"channel_dram",
             "DRAM use",
             {"dram.read_bytes", "dram.write_bytes"},
             {},
             peaks.dram / channels},
        Heat{"channel_l2_hits",
             "L2 read hit rate",
             {"l2.read_hits"},
             {"l2.read_hits", "l2.read_misses", "l2.read_merges"}}}) {
    tables.push_back(heat_map(activity, heat, &Interval::channels, "Channel", channels));
  }
  return tables;
}

}  // namespace heddle::report
