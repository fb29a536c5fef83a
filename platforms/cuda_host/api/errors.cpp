#include "platforms/cuda_host/api/api.h"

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

}  // namespace

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }
