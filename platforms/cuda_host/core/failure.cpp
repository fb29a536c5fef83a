#include "platforms/cuda_host/core/failure.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <set>
#include <span>
#include <string>

namespace heddle::cuda {
namespace {

constexpr size_t kMaxFramesInCall = 16;

}  // namespace

void say(std::string_view message) {
  std::fputs(fmt::format("heddle: {}\n", message).c_str(), stderr);
}

cudaError_t error_of(heddle_result result) {
  switch (result) {
    case HEDDLE_OK:
      return cudaSuccess;
    case HEDDLE_NOT_READY:
      return cudaErrorNotReady;
    case HEDDLE_ERROR_NO_DEVICE:
      return cudaErrorNoDevice;
    case HEDDLE_ERROR_INVALID_ARGUMENT:
    case HEDDLE_ERROR_KERNEL_BLOCK:
    case HEDDLE_ERROR_SHARED_MEMORY:
    case HEDDLE_ERROR_PARAMETERS_TOO_LARGE:
      return cudaErrorInvalidValue;
    case HEDDLE_ERROR_OUT_OF_MEMORY:
      return cudaErrorMemoryAllocation;
    case HEDDLE_ERROR_FAULT:
      return cudaErrorLaunchFailure;
    case HEDDLE_ERROR_TIMEOUT:
      return cudaErrorLaunchTimeout;
    case HEDDLE_ERROR_NOT_FOUND:
      return cudaErrorSymbolNotFound;
    case HEDDLE_ERROR_INVALID_IMAGE:
      return cudaErrorInvalidKernelImage;
    case HEDDLE_ERROR_NO_PTX:
      return cudaErrorNoKernelImageForDevice;
    case HEDDLE_ERROR_INVALID_PTX:
      return cudaErrorInvalidPtx;
    case HEDDLE_ERROR_UNSUPPORTED:
      return cudaErrorNotSupported;
    case HEDDLE_ERROR_INVALID_GRID:
    case HEDDLE_ERROR_INVALID_BLOCK:
      return cudaErrorInvalidConfiguration;
  }
  return cudaErrorUnknown;
}

cudaError_t error_of(heddle_fault_code fault) {
  switch (fault) {
    case HEDDLE_FAULT_ILLEGAL_ADDRESS:
    case HEDDLE_FAULT_BUS_ERROR:
    case HEDDLE_FAULT_STACK_OVERFLOW:
      return cudaErrorIllegalAddress;
    case HEDDLE_FAULT_MISALIGNED_ADDRESS:
      return cudaErrorMisalignedAddress;
    case HEDDLE_FAULT_INVALID_ADDRESS_SPACE:
      return cudaErrorInvalidAddressSpace;
    case HEDDLE_FAULT_ASSERT:
      return cudaErrorAssert;
    case HEDDLE_FAULT_ILLEGAL_INSTRUCTION:
      return cudaErrorIllegalInstruction;
    case HEDDLE_FAULT_INVALID_PC:
      return cudaErrorInvalidPc;
    case HEDDLE_FAULT_STALLED:
      return cudaErrorLaunchTimeout;
    default:
      return cudaErrorLaunchFailure;
  }
}

// The outermost function of the API is the one that the program called.
std::string describe_failed_call(cudaError_t error) {
  std::array<void*, kMaxFramesInCall> frames{};
  std::string_view name = "a call";
  for (void* const frame : std::span(frames).first(backtrace(frames.data(), frames.size()))) {
    Dl_info found{};
    if (dladdr(frame, &found) == 0 || found.dli_sname == nullptr) continue;
    const std::string_view symbol = found.dli_sname;
    if (symbol.starts_with("cu") || symbol.starts_with("__cuda")) name = symbol;
  }
  return fmt::format("Cuda API error detected: {} returned ({:#x})", name, static_cast<int>(error));
}

bool follows_fault(cudaError_t error) {
  return error == cudaErrorIllegalAddress || error == cudaErrorLaunchTimeout ||
         error == cudaErrorAssert ||
         (error >= cudaErrorHardwareStackError && error <= cudaErrorLaunchFailure);
}

void say_unsupported(std::string_view feature, std::string_view reason) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::lock_guard lock(mutex);
  if (said.emplace(feature).second) {
    say(fmt::format("{} is not supported{}{}", feature, reason.empty() ? "" : ": ", reason));
  }
}

void refuse(std::string_view feature, std::string_view reason) {
  say_unsupported(feature, reason);
  throw Failure{cudaErrorNotSupported};
}

// The program's exit handlers do not run, because they may call CUDA again.
void end_process(int status, std::string_view message) {
  std::cout.flush();
  std::fflush(nullptr);
  if (!message.empty()) say(message);
  std::_Exit(status);
}

}  // namespace heddle::cuda
