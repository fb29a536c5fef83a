#pragma once

#include <driver_types.h>

#include <string_view>

#include "heddle/driver.h"

namespace heddle::cuda {

// Ends an API call with this error.
struct Failure {
  cudaError_t error;
};

// A call of the driver failed. What that means to CUDA may depend on the device's fault.
struct DriverFailure {
  heddle_result result;
};

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) throw Failure{error};
}

inline void check(heddle_result result) {
  if (result != HEDDLE_OK) throw DriverFailure{result};
}

cudaError_t error_of(heddle_result result);
cudaError_t error_of(heddle_fault_code fault);

// Says on stderr, once for each feature, that Heddle lacks it, and throws cudaErrorNotSupported.
[[noreturn]] void refuse(std::string_view feature);

// Ends the process with one of Heddle's own statuses.
[[noreturn]] void end_process(int status, std::string_view message = {});

}  // namespace heddle::cuda
