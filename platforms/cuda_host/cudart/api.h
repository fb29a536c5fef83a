// What the functions of the CUDA runtime share.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

#include "platforms/cuda_host/core/failure.h"
#include "platforms/cuda_host/core/runtime.h"

namespace heddle::cudart {

using cuda::Context;
using cuda::MemoryKind;
using cuda::require;

// Keeps an error for cudaGetLastError, and returns it.
cudaError_t remember(cudaError_t error);

cudaError_t unsupported(const char* function);

// The body of an API call. std::ref spares each call an allocation.
template <class Body>
cudaError_t call(const Body& body) {
  return remember(cuda::with_context(std::ref(body)));
}

// The same, for a call that still works after a fault.
template <class Body>
cudaError_t query(const Body& body) {
  return remember(cuda::with_context(std::ref(body), cuda::AfterFault::kGoOn));
}

// The same, for a body that says whether work has finished. "Not yet" is not kept as an error.
template <class Body>
cudaError_t ask_if_ready(const Body& body) {
  bool ready = false;
  const cudaError_t error = call([&](Context& context) { ready = body(context); });
  return error == cudaSuccess && !ready ? cudaErrorNotReady : error;
}

// What an argument points at, which must not be null.
template <class T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

inline void require_device(int device) { require(device == 0, cudaErrorInvalidDevice); }

inline void require_managed(const Context& context, const void* pointer, size_t bytes) {
  const cuda::Region region = context.memory.region_of(pointer);
  require(region.kind == MemoryKind::kManaged && region.holds(pointer, bytes));
}

}  // namespace heddle::cudart
