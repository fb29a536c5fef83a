#pragma once

#include <driver_types.h>

#include <string>
#include <string_view>

#include "heddle/driver.h"

namespace heddle::cuda {

// Ends an API call with this error.
struct Failure {
  cudaError_t error;
};

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) throw Failure{error};
}

inline void check(cudaError_t error) { require(error == cudaSuccess, error); }

// What an argument points at, which must not be null.
template <class T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

cudaError_t error_of(heddle_result result);
cudaError_t error_of(heddle_fault_code fault);

// For a debugger, from inside the call.
std::string describe_failed_call(cudaError_t error);
bool follows_fault(cudaError_t error);

void say(std::string_view message);

// Says on stderr, once for each feature, that Heddle lacks it.
void say_unsupported(std::string_view feature, std::string_view reason = {});
// Also throws cudaErrorNotSupported.
[[noreturn]] void refuse(std::string_view feature, std::string_view reason = {});

// Ends the process with one of Heddle's own statuses.
[[noreturn]] void end_process(int status, std::string_view message = {});

}  // namespace heddle::cuda
