// What libcudart.so.12 has in another form than libcudart.so.13, whose headers this is built with.
#include <cstring>

#include "platforms/cuda_host/api/forward.h"
#include "platforms/cuda_host/api/older_forms.h"
#include "platforms/cuda_host/api/properties.h"
#include "platforms/cuda_host/core/memory.h"
#include "platforms/cuda_host/core/runtime.h"

using namespace heddle::cuda;

namespace {

constexpr int kVersion = 12090;
constexpr size_t kPropertiesBytes = 1032;
constexpr size_t kCuda11PropertiesBytes = 728;

// CUDA 12's cudaDeviceProp is 13's with eight more fields, whose values are now attributes.
class OlderProperties {
 public:
  explicit OlderProperties(const Device& device) : device_(device) {
    const cudaDeviceProp p = properties_of(device);
    copy(p.name, p.maxGridSize);
    add(cudaDevAttrClockRate);
    copy(p.totalConstMem, p.texturePitchAlignment);
    add(cudaDevAttrGpuOverlap);
    add(cudaDevAttrMultiProcessorCount);
    add(cudaDevAttrKernelExecTimeout);
    copy(p.integrated, p.canMapHostMemory);
    add(cudaDevAttrComputeMode);
    copy(p.maxTexture1D, p.maxTexture1DMipmap);
    add(cudaDevAttrMaxTexture1DLinearWidth);
    copy(p.maxTexture2D, p.maxSurfaceCubemapLayered);
    copy(p.surfaceAlignment, p.unifiedAddressing);
    add(cudaDevAttrMemoryClockRate);
    copy(p.memoryBusWidth, p.localL1CacheSupported);
    copy(p.sharedMemPerMultiprocessor, p.hostNativeAtomicSupported);
    add(cudaDevAttrSingleToDoublePrecisionPerfRatio);
    copy(p.pageableMemoryAccess, p.cooperativeLaunch);
    add(cudaDevAttrReserved96);  // Cooperative launches on several devices.
    copy(p.sharedMemPerBlockOptin, p.unifiedFunctionPointers);
  }

  char bytes[kPropertiesBytes] = {};

 private:
  // No field in the run may be more strictly aligned than its start happens to be.
  template <class First, class Last>
  void copy(const First& first, const Last& last) {
    const auto* begin = reinterpret_cast<const char*>(&first);
    const size_t count = reinterpret_cast<const char*>(&last) + sizeof last - begin;
    used_ = round_up(used_, alignof(First));
    std::memcpy(bytes + used_, begin, count);
    used_ += count;
  }

  void add(cudaDeviceAttr attribute) {
    const int value = attribute_of(device_, attribute);
    copy(value, value);
  }

  const Device& device_;
  size_t used_ = 0;
};

cudaError_t give_properties(void* properties, size_t bytes, int device) {
  return query([&] {
    const OlderProperties all(device_at(device));
    std::memcpy(&at(static_cast<char*>(properties)), all.bytes, bytes);
  });
}

}  // namespace

size_t heddle::cuda::size_of_resource_description() {
  return offsetof(cudaResourceDesc, res) + sizeof(cudaResourceDesc{}.res.pitch2D);
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  if (!version) return remember(cudaErrorInvalidValue);
  *version = kVersion;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return give_properties(properties, kCuda11PropertiesBytes, device);
}

extern "C" cudaError_t cudaGetDeviceProperties_v2(void* properties, int device) {
  return give_properties(properties, kPropertiesBytes, device);
}

HEDDLE_ALIAS(cudaEventElapsedTime_v2, cudaEventElapsedTime, 3)
HEDDLE_ALIAS(cudaThreadExit, cudaDeviceReset, 0)
HEDDLE_ALIAS(cudaThreadGetCacheConfig, cudaDeviceGetCacheConfig, 1)
HEDDLE_ALIAS(cudaThreadGetLimit, cudaDeviceGetLimit, 2)
HEDDLE_ALIAS(cudaThreadSetCacheConfig, cudaDeviceSetCacheConfig, 1)
HEDDLE_ALIAS(cudaThreadSetLimit, cudaDeviceSetLimit, 2)
HEDDLE_ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize, 0)

HEDDLE_ALIAS(cudaGraphAddDependencies, older::add_dependencies, 4)
HEDDLE_ALIAS(cudaGraphAddNode, older::add_node, 5)
HEDDLE_ALIAS(cudaGraphGetEdges, older::get_edges, 4)
HEDDLE_ALIAS(cudaGraphNodeGetDependencies, older::get_dependencies, 3)
HEDDLE_ALIAS(cudaGraphNodeGetDependentNodes, older::get_dependents, 3)
HEDDLE_ALIAS(cudaGraphRemoveDependencies, older::remove_dependencies, 4)
HEDDLE_ALIAS(cudaMemAdvise, older::advise, 4)
HEDDLE_ALIAS(cudaMemPrefetchAsync, older::prefetch, 4)
HEDDLE_ALIAS(cudaStreamGetCaptureInfo, older::get_capture_id, 3)
HEDDLE_ALIAS(cudaStreamGetCaptureInfo_v2, older::get_capture, 6)
HEDDLE_ALIAS(cudaStreamUpdateCaptureDependencies, older::update_capture, 4)
HEDDLE_PER_THREAD(cudaMemPrefetchAsync, ptsz, 4)
HEDDLE_PER_THREAD(cudaMemPrefetchAsync_v2, ptsz, 5)
HEDDLE_PER_THREAD(cudaStreamGetCaptureInfo, ptsz, 3)
HEDDLE_PER_THREAD(cudaStreamGetCaptureInfo_v2, ptsz, 6)
HEDDLE_PER_THREAD(cudaStreamGetCaptureInfo_v3, ptsz, 7)
HEDDLE_PER_THREAD(cudaStreamUpdateCaptureDependencies, ptsz, 4)
HEDDLE_PER_THREAD(cudaStreamUpdateCaptureDependencies_v2, ptsz, 5)
