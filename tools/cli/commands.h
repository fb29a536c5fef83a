// What each subcommand does. Failures that end it are thrown.
#pragma once

#include <string>
#include <vector>

#include "heddle/gpu_config.h"
#include "platforms/host/exit_status.h"
#include "platforms/host/outputs.h"

namespace heddle::cli {

// The most of an executable or a fatbin that the command reads.
constexpr size_t kMaxBinaryBytes = size_t{4} << 30;

// Becomes the program, with Heddle's CUDA runtime in it.
[[noreturn]] void run_program(const std::vector<std::string>& command, const GpuConfig& config,
                              const Outputs& outputs);

// Becomes heddle-soc, which lies beside this command.
[[noreturn]] void run_firmware(const std::string& firmware, const GpuConfig& config,
                               const Outputs& outputs);

// Becomes heddle-cuda-gdb, which lies beside this command, under that name.
constexpr const char* kDebugName = "heddle debug";
[[noreturn]] void run_debugger(char** arguments);

ExitStatus list_kernels(const std::vector<std::string>& files, const GpuConfig& config);

}  // namespace heddle::cli
