// A kernel's costs by line.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "tools/report/analysis/analysis.h"

namespace heddle::report {

using Measure = std::function<double(const CodeRow&, const Costs&)>;

Measure cost(Cost kind);
Measure wasted_sectors();
// Counts `measure` only for rows whose instruction `is_wanted`.
Measure only(bool (*is_wanted)(const CodeRow&), const Measure& measure);
bool is_atomic(const CodeRow& row);
bool is_barrier(const CodeRow& row);

double total(const Run& run, const Kernel& kernel, const Measure& measure);

// The line with the most of `measure`: a CUDA line if the code has them, or else a PTX line. Its
// role is its share "of `what`".
std::optional<Culprit> blame(const Run& run, const Kernel& kernel, const Measure& measure,
                             std::string_view what);

// The tables "source" and "ptx".
std::vector<Table> listings(const Run& run, const Kernel& kernel);

}  // namespace heddle::report
