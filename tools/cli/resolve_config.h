#pragma once

#include "heddle/gpu_config.h"
#include "tools/cli/command_line.h"

namespace heddle::cli {

// The GPU that --gpu and --set describe. Throws ConfigError or Failure.
GpuConfig resolve_config(const Request& request);

}  // namespace heddle::cli
