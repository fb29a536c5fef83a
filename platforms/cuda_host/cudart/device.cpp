#include <cuda_profiler_api.h>

#include <cstdio>

#include "platforms/cuda_host/cudart/api.h"

using namespace heddle::cudart;

namespace {

// Any limit but that of the stack, which the driver keeps.
size_t& hint_for(Context& context, cudaLimit limit) {
  switch (limit) {
    case cudaLimitPrintfFifoSize:
      return context.hints.printf_fifo_bytes;
    case cudaLimitMallocHeapSize:
      return context.hints.malloc_heap_bytes;
    case cudaLimitDevRuntimeSyncDepth:
      return context.hints.sync_depth;
    case cudaLimitDevRuntimePendingLaunchCount:
      return context.hints.pending_launches;
    case cudaLimitMaxL2FetchGranularity:
      return context.hints.l2_fetch_bytes;
    default:
      throw heddle::cuda::Failure{cudaErrorUnsupportedLimit};
  }
}

cudaError_t give(int* result, int value) {
  if (!result) return remember(cudaErrorInvalidValue);
  *result = value;
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) { return give(count, 1); }
cudaError_t cudaGetDevice(int* device) { return give(device, 0); }
cudaError_t cudaDriverGetVersion(int* version) { return give(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return give(version, CUDART_VERSION); }

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return wanted ? give(device, 0) : remember(cudaErrorInvalidValue);
}

cudaError_t cudaSetDevice(int device) {
  return query([&](Context&) { require_device(device); });
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return query([&](Context&) {
    require(count == 0 || (count > 0 && devices));
    for (int i = 0; i < count; ++i) require_device(devices[i]);
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([&](Context& context) {
    const unsigned schedule = flags & cudaDeviceScheduleMask;
    require((flags & ~cudaDeviceMask) == 0 && (schedule & (schedule - 1)) == 0);
    context.hints.device_flags = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return query(
      [&](Context& context) { at(flags) = context.hints.device_flags | cudaDeviceMapHost; });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  const cudaError_t error = cudaSetDevice(device);
  if (error != cudaSuccess || !(flags & cudaInitDeviceFlagsAreValid)) return error;
  return cudaSetDeviceFlags(device_flags);
}

cudaError_t cudaDeviceSynchronize() {
  return call([](Context& context) { context.streams.synchronize_all(); });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([&](Context& context) {
    at(value) = limit == cudaLimitStackSize ? context.stack_limit() : hint_for(context, limit);
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return call([&](Context& context) {
    if (limit == cudaLimitStackSize) {
      context.set_stack_limit(value);
    } else {
      hint_for(context, limit) = value;
    }
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return call([&](Context& context) { at(config) = context.hints.cache; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache config) {
  return call([&](Context& context) {
    require(static_cast<unsigned>(config) <= cudaFuncCachePreferEqual);
    context.hints.cache = config;
  });
}

// Banks are four bytes wide whatever a program asks, as on every GPU since Maxwell.
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return call([&](Context&) { at(config) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig config) {
  return call(
      [&](Context&) { require(static_cast<unsigned>(config) <= cudaSharedMemBankSizeEightByte); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = heddle::cuda::Streams::kGreatestPriority;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int bytes, int device) {
  cudaDeviceProp properties;
  const cudaError_t error = cudaGetDeviceProperties(&properties, device);
  if (error != cudaSuccess) return error;
  if (!text || bytes <= 0) return remember(cudaErrorInvalidValue);
  std::snprintf(text, bytes, "%04x:%02x:%02x.0", properties.pciDomainID, properties.pciBusID,
                properties.pciDeviceID);
  return cudaSuccess;
}

// A device is not its own peer, and there is no other.
cudaError_t cudaDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return device == 0 && peer == 0 ? give(can_access, 0) : remember(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) { return remember(cudaErrorInvalidDevice); }
cudaError_t cudaDeviceDisablePeerAccess(int) { return remember(cudaErrorInvalidDevice); }

// As when no profiler is attached.
cudaError_t cudaProfilerStart() {
  return call([](Context&) {});
}
cudaError_t cudaProfilerStop() {
  return call([](Context&) {});
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           size_t bytes) {
  if (to_device != 0 || from_device != 0) return remember(cudaErrorInvalidDevice);
  return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  if (to_device != 0 || from_device != 0) return remember(cudaErrorInvalidDevice);
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}
