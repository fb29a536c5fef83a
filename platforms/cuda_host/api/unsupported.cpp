// Every function of NVIDIA's library, so that any program links and starts. These are weak: the
// linker prefers the real ones in the other files.
#include "platforms/cuda_host/core/failure.h"

namespace heddle::cuda {

cudaError_t remember(cudaError_t error);  // api.h would bring the true prototypes.

static cudaError_t unsupported(const char* function) {
  say_unsupported(function);
  return remember(cudaErrorNotSupported);
}

}  // namespace heddle::cuda

#define HEDDLE_FUNCTION(name) \
  extern "C" [[gnu::weak]] cudaError_t name() { return heddle::cuda::unsupported(#name); }

#include "functions.inc"
