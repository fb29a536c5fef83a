// Copies and fills.
#include "platforms/cuda_host/api/operations.h"
#include "platforms/cuda_host/libcuda/driver_api.h"

using namespace heddle::cuda;

namespace {

// Sets one side of a copy, and says whether it has to be on a device.
bool describe(CUmemorytype type, const void* host, CUdeviceptr device, CUarray handle,
              cudaArray_t& array, cudaPitchedPtr& volume) {
  require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
  if (type == CU_MEMORYTYPE_ARRAY) {
    array = reinterpret_cast<cudaArray_t>(handle);
  } else {
    volume.ptr = type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : pointer_at(device);
  }
  return type == CU_MEMORYTYPE_DEVICE;
}

// The structures for two and three dimensions, and for peers, name their fields alike.
template <class Described>
Copy copy_from(const Described& d) {
  cudaMemcpy3DParms p = {.srcPos = {d.srcXInBytes, d.srcY},
                         .srcPtr = {.pitch = d.srcPitch},
                         .dstPos = {d.dstXInBytes, d.dstY},
                         .dstPtr = {.pitch = d.dstPitch},
                         .extent = {d.WidthInBytes, d.Height, 1}};
  if constexpr (requires { d.Depth; }) {
    require(d.srcLOD == 0 && d.dstLOD == 0);
    p.srcPos.z = d.srcZ;
    p.srcPtr.ysize = d.srcHeight;
    p.dstPos.z = d.dstZ;
    p.dstPtr.ysize = d.dstHeight;
    p.extent.depth = d.Depth;
  }
  const bool from_device =
      describe(d.srcMemoryType, d.srcHost, d.srcDevice, d.srcArray, p.srcArray, p.srcPtr);
  const bool to_device =
      describe(d.dstMemoryType, d.dstHost, d.dstDevice, d.dstArray, p.dstArray, p.dstPtr);
  p.kind = from_device ? (to_device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost)
                       : (to_device ? cudaMemcpyHostToDevice : cudaMemcpyDefault);
  return copy_of_bytes(p);
}

template <class Described>
CUresult copy(Queueing queueing, const Described* described) {
  return driver_call([&] { return run_copy(queueing, [&] { return copy_from(at(described)); }); });
}

CUresult copy(Queueing queueing, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return driver_call(
      [&] { return run_copy(queueing, [&] { return Copy(to, from, bytes, kind); }); });
}

CUresult copy_between(Queueing queueing, CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                      CUcontext from_context, size_t bytes) {
  const CUresult result = driver_query([&] {
    context_of(to_context);
    context_of(from_context);
  });
  if (result != CUDA_SUCCESS) return result;
  return copy(queueing, pointer_at(to), pointer_at(from), bytes, cudaMemcpyDeviceToDevice);
}

CUresult to_array(Queueing queueing, CUarray to, size_t offset, const void* from, size_t bytes) {
  const CUDA_MEMCPY2D row = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                             .srcHost = from,
                             .dstXInBytes = offset,
                             .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                             .dstArray = to,
                             .WidthInBytes = bytes,
                             .Height = 1};
  return copy(queueing, &row);
}

CUresult from_array(Queueing queueing, void* to, CUarray from, size_t offset, size_t bytes) {
  const CUDA_MEMCPY2D row = {.srcXInBytes = offset,
                             .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                             .srcArray = from,
                             .dstMemoryType = CU_MEMORYTYPE_HOST,
                             .dstHost = to,
                             .WidthInBytes = bytes,
                             .Height = 1};
  return copy(queueing, &row);
}

template <class Element>
CUresult fill(Queueing queueing, CUdeviceptr to, size_t pitch, Element value, size_t width,
              size_t height) {
  const cudaMemsetParams rows = {pointer_at(to), pitch, value, sizeof value, width, height};
  return driver_call([&] { return run_fill(queueing, [&] { return Fill(rows); }); });
}

}  // namespace

Copy heddle::cuda::copy_of(const CUDA_MEMCPY3D* described) { return copy_from(at(described)); }

// Defines a blocking call, and the one that also takes a stream. `how` stands for the difference.
#define HEDDLE_TRANSFER(blocking, queued, work, ...) \
  CUresult blocking(__VA_ARGS__) {                   \
    const Queueing how = kBlocking;                  \
    return work;                                     \
  }                                                  \
  CUresult queued(__VA_ARGS__, CUstream stream) {    \
    const Queueing how = async(stream);              \
    return work;                                     \
  }

#define HEDDLE_FILLS(bits)                                                                         \
  HEDDLE_TRANSFER(cuMemsetD##bits##_v2, cuMemsetD##bits##Async, fill(how, to, 0, value, count, 1), \
                  CUdeviceptr to, uint##bits##_t value, size_t count)                              \
  HEDDLE_TRANSFER(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async,                                \
                  fill(how, to, pitch, value, width, height), CUdeviceptr to, size_t pitch,        \
                  uint##bits##_t value, size_t width, size_t height)

HEDDLE_FILLS(8)
HEDDLE_FILLS(16)
HEDDLE_FILLS(32)

HEDDLE_TRANSFER(cuMemcpy, cuMemcpyAsync,
                copy(how, pointer_at(to), pointer_at(from), bytes, cudaMemcpyDefault),
                CUdeviceptr to, CUdeviceptr from, size_t bytes)
HEDDLE_TRANSFER(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2,
                copy(how, pointer_at(to), from, bytes, cudaMemcpyHostToDevice), CUdeviceptr to,
                const void* from, size_t bytes)
HEDDLE_TRANSFER(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2,
                copy(how, to, pointer_at(from), bytes, cudaMemcpyDeviceToHost), void* to,
                CUdeviceptr from, size_t bytes)
HEDDLE_TRANSFER(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2,
                copy(how, pointer_at(to), pointer_at(from), bytes, cudaMemcpyDeviceToDevice),
                CUdeviceptr to, CUdeviceptr from, size_t bytes)
HEDDLE_TRANSFER(cuMemcpyPeer, cuMemcpyPeerAsync,
                copy_between(how, to, to_context, from, from_context, bytes), CUdeviceptr to,
                CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes)
HEDDLE_TRANSFER(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2, to_array(how, to, offset, from, bytes),
                CUarray to, size_t offset, const void* from, size_t bytes)
HEDDLE_TRANSFER(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, from_array(how, to, from, offset, bytes),
                void* to, CUarray from, size_t offset, size_t bytes)
HEDDLE_TRANSFER(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, copy(how, described),
                const CUDA_MEMCPY2D* described)
HEDDLE_TRANSFER(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, copy(how, described),
                const CUDA_MEMCPY3D* described)
HEDDLE_TRANSFER(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, copy(how, described),
                const CUDA_MEMCPY3D_PEER* described)

HEDDLE_ALIAS(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2, 1)

CUresult cuMemcpyDtoA_v2(CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  return to_array(kBlocking, to, offset, pointer_at(from), bytes);
}

CUresult cuMemcpyAtoD_v2(CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  return from_array(kBlocking, pointer_at(to), from, offset, bytes);
}

CUresult cuMemcpyAtoA_v2(CUarray to, size_t to_offset, CUarray from, size_t from_offset,
                         size_t bytes) {
  return driver_call([&] {
    return cudaMemcpy2DArrayToArray(reinterpret_cast<cudaArray_t>(to), to_offset, 0,
                                    reinterpret_cast<cudaArray_t>(from), from_offset, 0, bytes, 1,
                                    cudaMemcpyDeviceToDevice);
  });
}
