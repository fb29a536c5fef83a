// The rules that name a kernel's limiter. docs/report.md states them, and must change with them.
#pragma once

#include <optional>
#include <vector>

#include "tools/report/analysis/analysis.h"
#include "tools/report/analysis/figures.h"

namespace heddle::report {

// From this share of its peak on, a resource holds the kernel back.
constexpr double kSaturated = 0.6;

// The limiter, and then up to two more things that hold the kernel back.
std::vector<Finding> find_limiters(const Figures& figures);

// Work that better code would not do, the costliest first.
std::vector<Finding> find_waste(const Figures& figures);

std::optional<Finding> find_saturated_memory(const Figures& figures);
std::optional<Finding> find_saturated_sm(const Figures& figures);
Finding describe_resource(const Figures& figures, const Resource& resource);

std::optional<Finding> find_idle_sms(const Figures& figures);
std::optional<Finding> find_low_occupancy(const Figures& figures);
// A sentence on what caps the occupancy.
std::string describe_cap(const Figures& figures);

}  // namespace heddle::report
