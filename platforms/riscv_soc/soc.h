#pragma once

#include <vector>

#include "heddle/gpu_config.h"
#include "heddle/observer.h"
#include "platforms/host/outputs.h"
#include "platforms/riscv_soc/ending.h"
#include "platforms/riscv_soc/firmware_image.h"

namespace heddle::soc {

struct Outcome {
  Ending ending;
  std::vector<KernelStatistics> kernels;  // Those that ended, if statistics are wanted.
};

// Builds the SoC and simulates it to the end, which a process can do only once. The UART goes to
// stdout.
Outcome run_firmware(const FirmwareImage& firmware, const GpuConfig& config,
                     const Outputs& outputs);

}  // namespace heddle::soc
