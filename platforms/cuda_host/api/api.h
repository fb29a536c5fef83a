// This folder defines CUDA 13's runtime API once. Each of the three libraries links it, and exports
// it under the names and signatures of the library that it stands in for.
#pragma once

// CUDA 12 has two signatures for each of these. They are defined under its name for the newer one.
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#define cudaGraphAddNode cudaGraphAddNode_v2
#define cudaGraphGetEdges cudaGraphGetEdges_v2
#define cudaGraphNodeGetDependencies cudaGraphNodeGetDependencies_v2
#define cudaGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes_v2
#define cudaGraphRemoveDependencies cudaGraphRemoveDependencies_v2
#define cudaMemAdvise cudaMemAdvise_v2
#define cudaMemPrefetchAsync cudaMemPrefetchAsync_v2
#define cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v3
#define cudaStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies_v2
#define CUDA_ENABLE_DEPRECATED
#include <cuda_runtime_api.h>
#undef cudaGraphAddDependencies
#undef cudaGraphAddNode
#undef cudaGraphGetEdges
#undef cudaGraphNodeGetDependencies
#undef cudaGraphNodeGetDependentNodes
#undef cudaGraphRemoveDependencies
#undef cudaMemAdvise
#undef cudaMemPrefetchAsync
#undef cudaStreamGetCaptureInfo
#undef cudaStreamUpdateCaptureDependencies

#include <span>

#include "platforms/cuda_host/core/body.h"
#include "platforms/cuda_host/core/failure.h"

namespace heddle::cuda {

class Context;
class Stream;

// Each library defines these three.
Context& current_context();
// Keeps an error for cudaGetLastError, and returns it.
cudaError_t remember(cudaError_t error);
// That of the program's headers, which is smaller in CUDA 12.
size_t size_of_resource_description();

// The body of a call that needs no context, and so still works after a fault.
cudaError_t query(Body<void> body);
cudaError_t call(Body<void, Context&> body);
cudaError_t on_stream(cudaStream_t handle, Body<void, Stream&> body);
// For a body that says whether work has finished. "Not yet" is not kept as an error.
cudaError_t ask_if_ready(Body<bool> body);

Context& working_context();
Stream& stream_of(cudaStream_t handle);

// While one lives, this thread's stream 0 is its per-thread stream.
class PerThreadDefault {
 public:
  PerThreadDefault();
  PerThreadDefault(const PerThreadDefault&) = delete;
  ~PerThreadDefault();
};

template <class T>
std::span<T> list_at(T* first, size_t count) {
  require(first || count == 0);
  return {first, count};
}

}  // namespace heddle::cuda
