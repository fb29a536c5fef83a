#include "platforms/cuda_host/core/memory.h"

#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/pools.h"
#include "platforms/cuda_host/libcuda/driver_api.h"

using namespace heddle::cuda;

namespace {

void** as_pointer(CUdeviceptr* address) { return reinterpret_cast<void**>(address); }

template <class T>
void give(void* data, T value) {
  at(static_cast<T*>(data)) = value;
}

// Memory that CUDA does not know has zeros for all.
void give_attribute(void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  const Region region = memory::region_of(pointer_at(address));
  const bool is_known = region.kind != MemoryKind::kPageable;
  const bool is_managed = region.kind == MemoryKind::kManaged;
  const bool is_device = region.kind == MemoryKind::kDevice;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return give<CUcontext>(data, region.owner ? region.owner->handle() : Handle{});
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give<unsigned>(data, !is_known                 ? 0
                                  : is_device || is_managed ? CU_MEMORYTYPE_DEVICE
                                                            : CU_MEMORYTYPE_HOST);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return give<CUdeviceptr>(data, is_known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return give<CUdeviceptr>(data, is_known && !is_device ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return give<unsigned long long>(data, region.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return give<unsigned>(data, is_managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return give<int>(data, is_known ? region.device->number : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return give<CUdeviceptr>(data, region.begin);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return give<size_t>(data, region.bytes);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return give<CUmemoryPool>(data, region.pool ? region.pool->handle() : Handle{});
    default:
      require(attribute > 0 && attribute <= CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE);
      refuse("pointer attribute " + std::to_string(attribute));
  }
}

}  // namespace

// Unlike the runtime's, these three refuse to allocate nothing.
CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  return driver_call(
      [&] { return bytes > 0 ? cudaMalloc(as_pointer(address), bytes) : cudaErrorInvalidValue; });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return driver_call([&] {
    return bytes > 0 ? cudaMallocManaged(as_pointer(address), bytes, flags) : cudaErrorInvalidValue;
  });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                            unsigned element_bytes) {
  const bool is_valid =
      width > 0 && height > 0 && (element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
  return driver_call([&] {
    return is_valid ? cudaMallocPitch(as_pointer(address), pitch, width, height)
                    : cudaErrorInvalidValue;
  });
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return in_context([&](Context&) {
    const Region region = memory::region_of(pointer_at(address));
    require(region.kind != MemoryKind::kPageable, cudaErrorSymbolNotFound);
    if (base) *base = region.begin;
    if (bytes) *bytes = region.bytes;
  });
}

CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  return driver_query([&] {
    const MemoryKind kind = memory::region_of(pointer_at(address)).kind;
    require(kind != MemoryKind::kPageable &&
            (kind != MemoryKind::kDevice || attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER));
    give_attribute(data, attribute, address);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data,
                                CUdeviceptr address) {
  return driver_query([&] {
    require(attributes && data);
    for (unsigned i = 0; i < count; ++i) give_attribute(data[i], attributes[i], address);
  });
}
