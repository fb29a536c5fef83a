#include "platforms/cuda_host/cudart/api.h"

using namespace heddle::cudart;
using heddle::cuda::Region;

namespace {

constexpr size_t kPitchAlignment = 512;

size_t product(size_t a, size_t b) {
  size_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result), cudaErrorMemoryAllocation);
  return result;
}

size_t pitch_for(size_t width) {
  return product(width / kPitchAlignment + (width % kPitchAlignment != 0), kPitchAlignment);
}

// A failure leaves the pointer null.
void allocate(Context& context, void** pointer, MemoryKind kind, size_t bytes, unsigned flags = 0) {
  at(pointer) = nullptr;
  *pointer = context.memory.allocate(kind, bytes, flags);
}

Region page_locked_region(const Context& context, const void* pointer) {
  const Region region = context.memory.region_of(pointer);
  require(region.kind != MemoryKind::kPageable && region.kind != MemoryKind::kDevice);
  return region;
}

cudaMemoryType type_of(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::kPageable:
      return cudaMemoryTypeUnregistered;
    case MemoryKind::kDevice:
      return cudaMemoryTypeDevice;
    case MemoryKind::kManaged:
      return cudaMemoryTypeManaged;
    default:
      return cudaMemoryTypeHost;
  }
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return call([&](Context& context) { allocate(context, pointer, MemoryKind::kDevice, bytes); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return call([&](Context& context) {
    at(pitch) = pitch_for(width);
    allocate(context, pointer, MemoryKind::kDevice, product(*pitch, height));
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pitched, cudaExtent extent) {
  return call([&](Context& context) {
    at(pitched) = {nullptr, pitch_for(extent.width), extent.width, extent.height};
    allocate(context, &pitched->ptr, MemoryKind::kDevice,
             product(product(pitched->pitch, extent.height), extent.depth));
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return call([&](Context& context) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate(context, pointer, MemoryKind::kManaged, bytes);
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return call([&](Context& context) {
    require((flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)) ==
            0);
    allocate(context, pointer, MemoryKind::kPinned, bytes, flags | cudaHostAllocMapped);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFree(void* pointer) {
  return call([&](Context& context) {
    if (!pointer) return;
    const MemoryKind kind = context.memory.region_of(pointer).kind;
    require(kind == MemoryKind::kDevice || kind == MemoryKind::kManaged);
    context.memory.free(pointer);
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return call([&](Context& context) {
    if (!pointer) return;
    require(context.memory.region_of(pointer).kind == MemoryKind::kPinned);
    context.memory.free(pointer);
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return call([&](Context& context) {
    if (flags & cudaHostRegisterIoMemory) heddle::cuda::refuse("cudaHostRegisterIoMemory");
    if (flags & cudaHostRegisterReadOnly) heddle::cuda::refuse("cudaHostRegisterReadOnly");
    require((flags & ~(cudaHostRegisterPortable | cudaHostRegisterMapped)) == 0);
    context.memory.register_host(pointer, bytes, flags | cudaHostRegisterMapped);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return call([&](Context& context) { context.memory.unregister_host(pointer); });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* host_pointer, unsigned flags) {
  return call([&](Context& context) {
    require(flags == 0);
    page_locked_region(context, host_pointer);
    at(device_pointer) = host_pointer;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return call([&](Context& context) { at(flags) = page_locked_region(context, pointer).flags; });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([&](Context& context) {
    const MemoryKind kind = context.memory.region_of(pointer).kind;
    const bool known = kind != MemoryKind::kPageable;
    void* address = const_cast<void*>(pointer);
    at(attributes) = {.type = type_of(kind),
                      .device = known ? 0 : cudaInvalidDeviceId,
                      .devicePointer = known ? address : nullptr,
                      .hostPointer = kind == MemoryKind::kDevice ? nullptr : address};
  });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return call([&](Context& context) {
    if (available) *available = context.memory.available_bytes();
    if (total) *total = context.info.memory_bytes;
  });
}

// Managed memory never moves, so advice is only checked.
cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                          cudaMemLocation) {
  return call([&](Context& context) {
    require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    require_managed(context, pointer, bytes);
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return call([&](Context& context) { at(address) = context.modules.variable(symbol).address; });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([&](Context& context) { at(bytes) = context.modules.variable(symbol).bytes; });
}

// It returns no error code, so it cannot be among the unsupported functions.
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}
