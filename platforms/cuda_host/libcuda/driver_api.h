// What the functions of the driver API share. Most are the runtime's under another name.
#pragma once

// Declares every exported function by its own name, with no macro that picks a version.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

#include <bit>

#include "platforms/cuda_host/api/forward.h"

namespace heddle::cuda {

// Runs a call of the runtime's, unless cuInit has to come first, and translates its error.
CUresult driver_call(Body<cudaError_t> body);

inline CUresult driver_query(Body<void> body) {
  return driver_call([&] { return query(body); });
}

inline CUresult in_context(Body<void, Context&> body) {
  return driver_call([&] { return call(body); });
}

// Lets `function` take arguments whose types have other names, but the same bits.
template <class... Parameters>
auto with_same_bits(cudaError_t (*function)(Parameters...)) {
  return
      [function](auto... arguments) { return function(std::bit_cast<Parameters>(arguments)...); };
}

// Null means the current one.
Context& context_of(CUcontext handle);

inline void* pointer_at(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

struct Copy;
Copy copy_of(const CUDA_MEMCPY3D* described);

}  // namespace heddle::cuda

// `function` has the same `count` parameters, under the runtime's names for their types.
#define HEDDLE_FORWARD(name, function, count)                                             \
  HEDDLE_DEFINE(name, name, count) {                                                      \
    return heddle::cuda::driver_call(                                                     \
        [&] { return heddle::cuda::with_same_bits(function)(HEDDLE_ARGUMENTS(count)); }); \
  }
