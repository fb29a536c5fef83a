#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

#include "platforms/cuda_host/cudart/api.h"

using namespace heddle::cudart;

namespace {

constexpr int kMaxBlockRegisters = 64 << 10;
constexpr size_t kConstantBytes = 64 << 10;

// Whatever Heddle lacks, such as textures and memory pools, stays 0.
cudaDeviceProp properties_of(const heddle_device_info& gpu) {
  const auto block_threads =
      static_cast<int>(std::min(HEDDLE_MAX_BLOCK_THREADS, gpu.sm_max_threads));
  cudaDeviceProp p = {.maxThreadsDim = {block_threads, block_threads, 64},
                      .maxGridSize = {INT_MAX, 65535, 65535}};
  std::snprintf(p.name, sizeof p.name, "%s", gpu.name);
  std::memcpy(p.uuid.bytes, gpu.name, sizeof p.uuid.bytes);
  p.major = static_cast<int>(gpu.compute_capability / 10);
  p.minor = static_cast<int>(gpu.compute_capability % 10);
  p.integrated = gpu.integrated;
  p.pciBusID = gpu.integrated ? 0 : 1;

  p.multiProcessorCount = static_cast<int>(gpu.sm_count);
  p.warpSize = 32;
  p.maxThreadsPerBlock = block_threads;
  p.maxThreadsPerMultiProcessor = static_cast<int>(gpu.sm_max_threads);
  p.maxBlocksPerMultiProcessor = static_cast<int>(gpu.sm_max_blocks);
  p.regsPerMultiprocessor = static_cast<int>(gpu.sm_registers);
  p.regsPerBlock = std::min(kMaxBlockRegisters, p.regsPerMultiprocessor);
  p.sharedMemPerMultiprocessor = gpu.sm_shared_bytes;
  p.sharedMemPerBlock = std::min(heddle::cuda::kDefaultSharedBytes, gpu.block_max_shared_bytes);
  p.sharedMemPerBlockOptin = gpu.block_max_shared_bytes;
  p.reservedSharedMemPerBlock = gpu.block_reserved_shared_bytes;

  p.totalGlobalMem = gpu.memory_bytes;
  p.totalConstMem = kConstantBytes;
  p.memoryBusWidth = static_cast<int>(gpu.memory_bus_bits);
  p.l2CacheSize = static_cast<int>(gpu.l2_bytes);
  p.memPitch = INT_MAX;
  p.textureAlignment = p.surfaceAlignment = 512;
  p.texturePitchAlignment = 32;
  p.globalL1CacheSupported = p.localL1CacheSupported = 1;

  p.unifiedAddressing = p.canMapHostMemory = p.managedMemory = p.concurrentManagedAccess = 1;
  p.hostRegisterSupported = p.canUseHostPointerForRegisteredMem = 1;
  p.concurrentKernels = p.streamPrioritiesSupported = p.asyncEngineCount = 1;
  p.hostNumaId = p.deviceNumaId = -1;
  return p;
}

size_t attribute_of(const heddle_device_info& gpu, cudaDeviceAttr attribute) {
  const cudaDeviceProp p = properties_of(gpu);
  // clang-format off
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return p.major;
    case cudaDevAttrComputeCapabilityMinor: return p.minor;
    case cudaDevAttrIntegrated: return p.integrated;
    case cudaDevAttrPciBusId: return p.pciBusID;
    case cudaDevAttrClockRate: return gpu.sm_clock_khz;
    case cudaDevAttrMemoryClockRate: return gpu.memory_clock_khz;
    case cudaDevAttrMultiProcessorCount: return p.multiProcessorCount;
    case cudaDevAttrWarpSize: return p.warpSize;
    case cudaDevAttrMaxThreadsPerBlock: return p.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX: return p.maxThreadsDim[0];
    case cudaDevAttrMaxBlockDimY: return p.maxThreadsDim[1];
    case cudaDevAttrMaxBlockDimZ: return p.maxThreadsDim[2];
    case cudaDevAttrMaxGridDimX: return p.maxGridSize[0];
    case cudaDevAttrMaxGridDimY: return p.maxGridSize[1];
    case cudaDevAttrMaxGridDimZ: return p.maxGridSize[2];
    case cudaDevAttrMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return p.maxBlocksPerMultiProcessor;
    case cudaDevAttrMaxRegistersPerBlock: return p.regsPerBlock;
    case cudaDevAttrMaxRegistersPerMultiprocessor: return p.regsPerMultiprocessor;
    case cudaDevAttrMaxSharedMemoryPerBlock: return p.sharedMemPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return p.sharedMemPerBlockOptin;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return p.sharedMemPerMultiprocessor;
    case cudaDevAttrReservedSharedMemoryPerBlock: return p.reservedSharedMemPerBlock;
    case cudaDevAttrTotalConstantMemory: return p.totalConstMem;
    case cudaDevAttrGlobalMemoryBusWidth: return p.memoryBusWidth;
    case cudaDevAttrL2CacheSize: return p.l2CacheSize;
    case cudaDevAttrMaxPitch: return p.memPitch;
    case cudaDevAttrTextureAlignment: return p.textureAlignment;
    case cudaDevAttrTexturePitchAlignment: return p.texturePitchAlignment;
    case cudaDevAttrSurfaceAlignment: return p.surfaceAlignment;
    case cudaDevAttrGlobalL1CacheSupported: return p.globalL1CacheSupported;
    case cudaDevAttrLocalL1CacheSupported: return p.localL1CacheSupported;
    case cudaDevAttrUnifiedAddressing: return p.unifiedAddressing;
    case cudaDevAttrCanMapHostMemory: return p.canMapHostMemory;
    case cudaDevAttrManagedMemory: return p.managedMemory;
    case cudaDevAttrConcurrentManagedAccess: return p.concurrentManagedAccess;
    case cudaDevAttrHostRegisterSupported: return p.hostRegisterSupported;
    case cudaDevAttrCanUseHostPointerForRegisteredMem: return p.canUseHostPointerForRegisteredMem;
    case cudaDevAttrConcurrentKernels: return p.concurrentKernels;
    case cudaDevAttrStreamPrioritiesSupported: return p.streamPrioritiesSupported;
    case cudaDevAttrAsyncEngineCount: return p.asyncEngineCount;
    case cudaDevAttrGpuOverlap: return p.asyncEngineCount > 0;
    case cudaDevAttrMemSyncDomainCount: return 1;
    case cudaDevAttrNumaId: return p.deviceNumaId;
    case cudaDevAttrHostNumaId: return p.hostNumaId;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio:
      heddle::cuda::refuse("cudaDevAttrSingleToDoublePrecisionPerfRatio");
    default:
      require(attribute > 0 && attribute < cudaDevAttrMax);
      return 0;
  }
  // clang-format on
}

}  // namespace

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return query([&](Context& context) {
    require_device(device);
    at(properties) = properties_of(context.info);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return query([&](Context& context) {
    require_device(device);
    at(value) = static_cast<int>(attribute_of(context.info, attribute));
  });
}
