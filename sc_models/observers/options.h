#pragma once

#include <string>
#include <vector>

#include "heddle/gpu_config.h"
#include "heddle/monitor.h"

namespace heddle {

constexpr const char* kAerialVisionLog = "gpgpusim_visualizer.log.gz";
constexpr const char* kAerialVisionLines = "gpgpu_inst_stats.txt";

// All that a Monitor would refuse, as a ConfigError or an OutputError. It makes AerialVision's
// folder, and changes no file. `other_outputs` must not be among the Monitor's own.
void check_monitor_options(const MonitorOptions& options, const GpuConfig& config,
                           std::vector<std::string> other_outputs = {});

}  // namespace heddle
