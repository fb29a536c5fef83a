// The tables of one kernel, or of a whole run. One without rows is left out of the report.
#pragma once

#include <vector>

#include "tools/report/analysis/analysis.h"
#include "tools/report/analysis/figures.h"

namespace heddle::report {

std::vector<Metric> metrics_of(const Figures& figures);

// Occupancy, utilisation, stalls, memory traffic, caches and counters.
std::vector<Table> counter_tables(const Figures& figures);
Table roofline(const Figures& figures);

// The time plots and the heat maps.
std::vector<Table> time_tables(const Run& run, const Activity& activity);
std::vector<Table> latency_tables(const Run& run, const Latency& latency);

}  // namespace heddle::report
