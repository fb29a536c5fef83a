#include "platforms/cuda_host/api/properties.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

#include "platforms/cuda_host/api/api.h"
#include "platforms/cuda_host/core/arrays.h"
#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/runtime.h"

namespace heddle::cuda {
namespace {

constexpr int kMaxBlockRegisters = 64 << 10;
constexpr size_t kConstantBytes = 64 << 10;
constexpr int kMaxPolicyWindowBytes = 128 << 20;

void set(int* limits, std::initializer_list<int> values) { std::ranges::copy(values, limits); }

void add_texture_limits(cudaDeviceProp& p) {
  p.textureAlignment = p.surfaceAlignment = kTextureAlignment;
  p.texturePitchAlignment = kTexturePitchAlignment;
  p.maxTexture1D = kMaxTextureWidth;
  p.maxTexture1DMipmap = p.maxTextureCubemap = kMaxTextureSide;
  p.maxSurface1D = p.maxSurfaceCubemap = kMaxTextureSide;
  set(p.maxTexture2DLinear, {kMaxTextureWidth, kMaxPitchedHeight, kMaxTexturePitch});
  set(p.maxTexture3DAlt, {kMaxSlimVolumeSide, kMaxSlimVolumeSide, kMaxTextureSide});
  for (int* limits : {p.maxTexture2D, p.maxSurface2D})
    set(limits, {kMaxTextureWidth, kMaxTextureHeight});
  for (int* limits : {p.maxTexture2DMipmap, p.maxTexture2DGather})
    set(limits, {kMaxTextureSide, kMaxTextureSide});
  for (int* limits : {p.maxTexture3D, p.maxSurface3D})
    set(limits, {kMaxVolumeSide, kMaxVolumeSide, kMaxVolumeSide});
  for (int* limits : {p.maxTexture1DLayered, p.maxSurface1DLayered})
    set(limits, {kMaxTextureSide, kMaxLayers});
  for (int* limits : {p.maxTexture2DLayered, p.maxSurface2DLayered})
    set(limits, {kMaxTextureSide, kMaxTextureSide, kMaxLayers});
  for (int* limits : {p.maxTextureCubemapLayered, p.maxSurfaceCubemapLayered})
    set(limits, {kMaxTextureSide, kMaxLayers / 6 * 6});
}

}  // namespace

// Whatever Heddle lacks stays 0.
cudaDeviceProp properties_of(const Device& device) {
  const heddle_device_info& gpu = device.info;
  const auto block_threads =
      static_cast<int>(std::min(HEDDLE_MAX_BLOCK_THREADS, gpu.sm_max_threads));
  cudaDeviceProp p = {.maxThreadsDim = {block_threads, block_threads, 64},
                      .maxGridSize = {INT_MAX, 65535, 65535}};
  std::snprintf(p.name, sizeof p.name, "%s", gpu.name);
  std::memcpy(p.uuid.bytes, gpu.name, sizeof p.uuid.bytes);
  p.uuid.bytes[sizeof p.uuid.bytes - 1] = static_cast<char>(device.number);
  p.major = static_cast<int>(gpu.compute_capability / 10);
  p.minor = static_cast<int>(gpu.compute_capability % 10);
  p.integrated = gpu.integrated;
  p.pciBusID = (gpu.integrated ? 0 : 1) + device.number;

  p.multiProcessorCount = static_cast<int>(gpu.sm_count);
  p.warpSize = 32;
  p.maxThreadsPerBlock = block_threads;
  p.maxThreadsPerMultiProcessor = static_cast<int>(gpu.sm_max_threads);
  p.maxBlocksPerMultiProcessor = static_cast<int>(gpu.sm_max_blocks);
  p.regsPerMultiprocessor = static_cast<int>(gpu.sm_registers);
  p.regsPerBlock = std::min(kMaxBlockRegisters, p.regsPerMultiprocessor);
  p.sharedMemPerMultiprocessor = gpu.sm_shared_bytes;
  p.sharedMemPerBlock = std::min(kDefaultSharedBytes, gpu.block_max_shared_bytes);
  p.sharedMemPerBlockOptin = gpu.block_max_shared_bytes;
  p.reservedSharedMemPerBlock = gpu.block_reserved_shared_bytes;

  p.totalGlobalMem = gpu.memory_bytes;
  p.totalConstMem = kConstantBytes;
  p.memoryBusWidth = static_cast<int>(gpu.memory_bus_bits);
  p.l2CacheSize = static_cast<int>(gpu.l2_bytes);
  p.memPitch = INT_MAX;
  p.globalL1CacheSupported = p.localL1CacheSupported = 1;

  p.unifiedAddressing = p.canMapHostMemory = p.managedMemory = p.concurrentManagedAccess = 1;
  p.hostRegisterSupported = p.canUseHostPointerForRegisteredMem = 1;
  p.concurrentKernels = p.streamPrioritiesSupported = p.asyncEngineCount = 1;
  p.cooperativeLaunch = p.memoryPoolsSupported = 1;
  if (gpu.compute_capability >= 80) {
    // Programs may set these up as on silicon, but they are only hints.
    p.persistingL2CacheMaxSize = p.l2CacheSize / 2;
    p.accessPolicyMaxWindowSize = kMaxPolicyWindowBytes;
  }
  add_texture_limits(p);
  p.hostNumaId = p.deviceNumaId = -1;
  return p;
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaDeviceGetPCIBusId(char* text, int bytes, int device) {
  return query([&] {
    const int bus = properties_of(device_at(device)).pciBusID;
    require(text && bytes > 0);
    std::snprintf(text, bytes, "0000:%02x:00.0", bus);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* number, const char* text) {
  return query([&] {
    // The domain in front may be left out, and so may the function.
    unsigned domain = 0;
    unsigned bus = 0;
    unsigned slot = 0;
    if (std::sscanf(&at(text), "%x:%x:%x", &domain, &bus, &slot) != 3) {
      domain = 0;
      require(std::sscanf(text, "%x:%x", &bus, &slot) == 2);
    }
    const Device& device = device_at(static_cast<int>(bus) - properties_of(device_at(0)).pciBusID);
    require(domain == 0 && slot == 0, cudaErrorInvalidDevice);
    at(number) = device.number;
  });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* format,
                                                 int device) {
  return query([&] {
    device_at(device);
    const TexelFormat checked(at(format));
    at(width) = kMaxLinearTexels;
  });
}
