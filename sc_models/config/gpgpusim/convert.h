#pragma once

#include <vector>

#include "heddle/gpu_config.h"
#include "sc_models/config/gpgpusim/option.h"

namespace heddle::gpgpusim {

// The GPU that GPGPU-Sim's options describe, with the default preset for the rest. Throws
// ConfigError.
GpuConfig convert(std::vector<Option> options);

}  // namespace heddle::gpgpusim
