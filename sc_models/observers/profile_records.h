// The records of a profile that are mostly numbers. docs/profile-format.md defines them.
#pragma once

#include <string>

#include "sc_models/observers/line_costs.h"
#include "sc_models/observers/sampler.h"

namespace heddle {

// Each is a whole line.
std::string sample_record(const Sample& sample);
std::string lines_record(const LineCosts::Batch& batch);
std::string end_record(const Latencies& whole_run);

}  // namespace heddle
