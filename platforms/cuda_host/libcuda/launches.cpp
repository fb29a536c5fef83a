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

int attribute_of(const Function& function, CUfunction_attribute attribute) {
  require(static_cast<unsigned>(attribute) < CU_FUNC_ATTRIBUTE_MAX);
  const cudaFuncAttributes a = function.attributes();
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
  return values[attribute];
}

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
  return in_context([&](Context& context) {
    at(value) = attribute_of(context.modules.function(function), attribute);
  });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice device) {
  return driver_query([&] {
    at(value) = attribute_of(device_at(device).any_context().modules.function(kernel), attribute);
  });
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return driver_query([&] { at(name) = find<Symbol>(kernel).name.c_str(); });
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
  int most = 0;
  int sms = 0;
  CUresult result = in_context([&](Context& context) {
    require(grid && block && limit >= 0);
    most = static_cast<int>(context.modules.function(handle).kernel->info.max_threads);
    sms = static_cast<int>(context.device.info.sm_count);
    *grid = *block = 0;
  });
  // The program's function may call CUDA, so it runs between calls.
  for (int threads = limit == 0 ? most : std::min(limit, most);
       threads > 0 && result == CUDA_SUCCESS;
       threads = (threads - 1) / kWarpThreads * kWarpThreads) {
    int blocks = 0;
    result = cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        &blocks, handle, threads, shared_bytes_for ? shared_bytes_for(threads) : shared_bytes,
        flags);
    if (blocks * sms * threads <= *grid * *block) continue;
    *grid = blocks * sms;
    *block = threads;
  }
  return result;
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                          int limit) {
  return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_bytes_for,
                                                   shared_bytes, limit, CU_OCCUPANCY_DEFAULT);
}
