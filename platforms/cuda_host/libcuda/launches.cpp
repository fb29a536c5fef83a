// Launches, and the attributes of kernels.
#include <algorithm>

#include "platforms/cuda_host/api/operations.h"
#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/runtime.h"
#include "platforms/cuda_host/libcuda/driver_api.h"

using namespace heddle::cuda;

namespace {

constexpr int kWarpThreads = 32;

static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));

}  // namespace

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** extra) {
  if (!config) return CUDA_ERROR_INVALID_VALUE;
  const CUlaunchConfig& c = *config;
  return driver_call([&] {
    return launch({{c.gridDimX, c.gridDimY, c.gridDimZ},
                   {c.blockDimX, c.blockDimY, c.blockDimZ},
                   c.sharedMemBytes,
                   c.hStream,
                   reinterpret_cast<cudaLaunchAttribute*>(c.attrs),
                   c.numAttrs},
                  function, arguments, extra);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  const CUlaunchConfig config = {grid_x,  grid_y,  grid_z,       block_x,
                                 block_y, block_z, shared_bytes, stream};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void** arguments) {
  return driver_call([&] {
    return cudaLaunchCooperativeKernel(function, {grid_x, grid_y, grid_z},
                                       {block_x, block_y, block_z}, arguments, shared_bytes,
                                       stream);
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return driver_call([&] {
    cudaFuncAttributes a{};
    const cudaError_t error = cudaFuncGetAttributes(&a, function);
    if (error != cudaSuccess) return error;
    if (!value || static_cast<unsigned>(attribute) >= CU_FUNC_ATTRIBUTE_MAX) {
      return cudaErrorInvalidValue;
    }
    // Those of clusters follow, and are 0.
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {a.maxThreadsPerBlock,
                                               static_cast<int>(a.sharedSizeBytes),
                                               static_cast<int>(a.constSizeBytes),
                                               static_cast<int>(a.localSizeBytes),
                                               a.numRegs,
                                               a.ptxVersion,
                                               a.binaryVersion,
                                               a.cacheModeCA,
                                               a.maxDynamicSharedSizeBytes,
                                               a.preferredShmemCarveout};
    *value = values[attribute];
    return cudaSuccess;
  });
}

// All devices are alike.
CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice device) {
  const CUresult result = cuDeviceGet(&device, device);
  if (result != CUDA_SUCCESS) return result;
  return cuFuncGetAttribute(value, attribute, reinterpret_cast<CUfunction>(kernel));
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice device) {
  return driver_call([&] {
    return with_same_bits(cudaKernelSetAttributeForDevice)(kernel, attribute, value, device);
  });
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice device) {
  return driver_query([&] {
    device_at(device);
    find<Symbol>(kernel);
    require(static_cast<unsigned>(config) <= CU_FUNC_CACHE_PREFER_EQUAL);
  });
}

// The largest block that lets the most threads be resident.
CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction handle,
                                                   CUoccupancyB2DSize shared_bytes_for,
                                                   size_t shared_bytes, int limit, unsigned flags) {
  return in_context([&](Context& context) {
    const Function& function = context.modules.function(handle);
    require(grid && block && limit >= 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    const auto most = static_cast<int>(function.kernel->info.max_threads);
    int resident = *grid = *block = 0;
    for (int threads = limit == 0 ? most : std::min(limit, most); threads > 0;
         threads = (threads - 1) / kWarpThreads * kWarpThreads) {
      const auto blocks = static_cast<int>(
          function.occupancy(threads, shared_bytes_for ? shared_bytes_for(threads) : shared_bytes));
      if (blocks * threads <= resident) continue;
      resident = blocks * threads;
      *grid = blocks * static_cast<int>(context.device.info.sm_count);
      *block = threads;
    }
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                          int limit) {
  return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_bytes_for,
                                                   shared_bytes, limit, CU_OCCUPANCY_DEFAULT);
}
