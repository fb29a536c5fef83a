#include "platforms/cuda_host/cudart/api.h"

namespace heddle::cudart {
namespace {

struct ErrorText {
  int code;
  const char* name;
  const char* description;
};

constexpr ErrorText kErrorTexts[] = {
#include "error_texts.inc"
};

const ErrorText& text_of(cudaError_t error) {
  static constexpr ErrorText kUnknown = {-1, "unrecognized error code", "unrecognized error code"};
  for (const ErrorText& text : kErrorTexts) {
    if (text.code == error) return text;
  }
  return kUnknown;
}

thread_local cudaError_t last_error = cudaSuccess;

}  // namespace

cudaError_t remember(cudaError_t error) {
  if (error != cudaSuccess) last_error = error;
  return error;
}

cudaError_t unsupported(const char* function) {
  try {
    cuda::refuse(function);
  } catch (const cuda::Failure& failure) {
    return remember(failure.error);
  }
}

}  // namespace heddle::cudart

using namespace heddle::cudart;

cudaError_t cudaPeekAtLastError() {
  return last_error != cudaSuccess ? last_error : heddle::cuda::sticky_error();
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return error;
}

cudaError_t cudaDeviceReset() {
  last_error = cudaSuccess;
  return remember(heddle::cuda::reset_device());
}

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }
