// What libcudart.so.13 has in another form than libcudart.so.12.
#include "platforms/cuda_host/api/forward.h"
#include "platforms/cuda_host/api/properties.h"
#include "platforms/cuda_host/core/runtime.h"

using namespace heddle::cuda;

size_t heddle::cuda::size_of_resource_description() { return sizeof(cudaResourceDesc); }

HEDDLE_ALIAS(cudaRuntimeGetVersion, cudaDriverGetVersion, 1)

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return query([&] { at(properties) = properties_of(device_at(device)); });
}

HEDDLE_ALIAS(cudaGraphAddDependencies, cudaGraphAddDependencies_v2, 5)
HEDDLE_ALIAS(cudaGraphAddNode, cudaGraphAddNode_v2, 6)
HEDDLE_ALIAS(cudaGraphGetEdges, cudaGraphGetEdges_v2, 5)
HEDDLE_ALIAS(cudaGraphNodeGetDependencies, cudaGraphNodeGetDependencies_v2, 4)
HEDDLE_ALIAS(cudaGraphNodeGetDependentNodes, cudaGraphNodeGetDependentNodes_v2, 4)
HEDDLE_ALIAS(cudaGraphRemoveDependencies, cudaGraphRemoveDependencies_v2, 5)
HEDDLE_ALIAS(cudaMemAdvise, cudaMemAdvise_v2, 4)
HEDDLE_ALIAS(cudaMemPrefetchAsync, cudaMemPrefetchAsync_v2, 5)
HEDDLE_ALIAS(cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo_v3, 7)
HEDDLE_ALIAS(cudaStreamUpdateCaptureDependencies, cudaStreamUpdateCaptureDependencies_v2, 5)
HEDDLE_PER_THREAD(cudaMemPrefetchAsync, ptsz, 5)
HEDDLE_PER_THREAD(cudaStreamGetCaptureInfo, ptsz, 7)
HEDDLE_PER_THREAD(cudaStreamUpdateCaptureDependencies, ptsz, 5)
