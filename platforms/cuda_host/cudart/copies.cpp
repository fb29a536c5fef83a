#include "platforms/cuda_host/cudart/api.h"
#include "platforms/cuda_host/cudart/default_stream.h"

using namespace heddle::cudart;
using heddle::cuda::Queueing;

namespace {

Queueing blocking() { return {or_default(nullptr), true}; }
Queueing async(cudaStream_t stream) { return {or_default(stream), false}; }

heddle_rows one_row(size_t bytes) { return {bytes, 1, bytes, bytes}; }

cudaError_t copy(void* to, const void* from, const heddle_rows& rows, cudaMemcpyKind kind,
                 Queueing queueing) {
  return call([&](Context& context) { context.transfers.copy(to, from, rows, kind, queueing); });
}

cudaError_t fill(void* to, int byte, const heddle_rows& rows, Queueing queueing) {
  return call([&](Context& context) { context.transfers.fill(to, byte, rows, queueing); });
}

char* inside_symbol(Context& context, const void* symbol, size_t offset, size_t bytes) {
  const heddle::cuda::Variable variable = context.modules.variable(symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  return variable.address + offset;
}

cudaError_t copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                           cudaMemcpyKind kind, Queueing queueing) {
  return call([&](Context& context) {
    char* to = inside_symbol(context, symbol, offset, bytes);
    require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost,
            cudaErrorInvalidMemcpyDirection);
    context.transfers.copy(to, from, one_row(bytes), kind, queueing);
  });
}

cudaError_t copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                             cudaMemcpyKind kind, Queueing queueing) {
  return call([&](Context& context) {
    const char* from = inside_symbol(context, symbol, offset, bytes);
    require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice,
            cudaErrorInvalidMemcpyDirection);
    context.transfers.copy(to, from, one_row(bytes), kind, queueing);
  });
}

// Where the part of one slice begins.
char* slice_of(const cudaPitchedPtr& volume, const cudaPos& corner, const cudaExtent& extent,
               size_t z) {
  require(volume.ptr && corner.x + extent.width <= volume.pitch,
          volume.ptr ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue);
  require(corner.z + extent.depth == 1 || corner.y + extent.height <= volume.ysize);
  return static_cast<char*>(volume.ptr) +
         ((corner.z + z) * volume.ysize + corner.y) * volume.pitch + corner.x;
}

cudaError_t copy_3d(const cudaMemcpy3DParms* parameters, Queueing queueing) {
  return call([&](Context& context) {
    const cudaMemcpy3DParms& p = at(parameters);
    if (p.srcArray || p.dstArray) heddle::cuda::refuse("cudaMemcpy3D with an array");
    if (p.extent.width == 0 || p.extent.height == 0) return;
    const heddle_rows rows = {p.extent.width, p.extent.height, p.dstPtr.pitch, p.srcPtr.pitch};
    // The last slice goes first, so that a copy which runs past its allocation changes nothing.
    for (size_t z = p.extent.depth; z-- > 0;) {
      context.transfers.copy(slice_of(p.dstPtr, p.dstPos, p.extent, z),
                             slice_of(p.srcPtr, p.srcPos, p.extent, z), rows, p.kind, queueing);
    }
  });
}

cudaError_t fill_3d(const cudaPitchedPtr& volume, int byte, const cudaExtent& extent,
                    Queueing queueing) {
  return call([&](Context& context) {
    if (extent.width == 0 || extent.height == 0) return;
    require(extent.width <= volume.pitch);
    for (size_t z = extent.depth; z-- > 0;) {
      context.transfers.fill(slice_of(volume, {}, extent, z), byte,
                             {extent.width, extent.height, volume.pitch}, queueing);
    }
  });
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy(to, from, one_row(bytes), kind, blocking());
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy(to, from, one_row(bytes), kind, async(stream));
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return copy(to, from, {width, height, to_pitch, from_pitch}, kind, blocking());
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return copy(to, from, {width, height, to_pitch, from_pitch}, kind, async(stream));
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return copy_3d(parameters, blocking());
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return copy_3d(parameters, async(stream));
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return copy_to_symbol(symbol, from, bytes, offset, kind, blocking());
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_to_symbol(symbol, from, bytes, offset, kind, async(stream));
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return copy_from_symbol(to, symbol, bytes, offset, kind, blocking());
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_from_symbol(to, symbol, bytes, offset, kind, async(stream));
}

cudaError_t cudaMemset(void* to, int byte, size_t bytes) {
  return fill(to, byte, one_row(bytes), blocking());
}

cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream) {
  return fill(to, byte, one_row(bytes), async(stream));
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height) {
  return fill(to, byte, {width, height, pitch}, blocking());
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream) {
  return fill(to, byte, {width, height, pitch}, async(stream));
}

cudaError_t cudaMemset3D(cudaPitchedPtr volume, int byte, cudaExtent extent) {
  return fill_3d(volume, byte, extent, blocking());
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr volume, int byte, cudaExtent extent,
                              cudaStream_t stream) {
  return fill_3d(volume, byte, extent, async(stream));
}
