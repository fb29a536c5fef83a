#include <algorithm>

#include "platforms/cuda_host/api/operations.h"
#include "platforms/cuda_host/core/arrays.h"

using namespace heddle::cuda;

Copy heddle::cuda::copy_of_bytes(cudaMemcpy3DParms p) {
  const auto count_texels = [](cudaArray_t array, size_t& bytes) {
    if (!array) return;
    const unsigned texel_bytes = find<Array>(array).format.texel_bytes();
    require(bytes % texel_bytes == 0);
    bytes /= texel_bytes;
  };
  count_texels(p.dstArray, p.dstPos.x);
  count_texels(p.srcArray, p.srcPos.x);
  count_texels(p.dstArray ? p.dstArray : p.srcArray, p.extent.width);
  return Copy(p);
}

namespace {

// A place in an array, or in linear memory.
struct Place {
  // How many bytes are left in its row.
  size_t room() const {
    if (!array) return SIZE_MAX;
    const uint64_t row_bytes = find<Array>(array).row_bytes();
    require(corner.x < row_bytes);
    return row_bytes - corner.x;
  }

  void advance(size_t bytes) {
    if (!array) {
      memory.ptr = static_cast<char*>(memory.ptr) + bytes;
    } else {
      corner = bytes == room() ? cudaPos{0, corner.y + 1} : cudaPos{corner.x + bytes, corner.y};
    }
  }

  cudaArray_t array;
  cudaPos corner;
  cudaPitchedPtr memory;
};

Place in_array(cudaArray_const_t array, size_t x, size_t y) {
  return {const_cast<cudaArray_t>(array), {x, y}};
}

Place in_memory(const void* pointer, size_t pitch = 0) {
  return {.memory = {const_cast<void*>(pointer), pitch}};
}

Copy rectangle(const Place& to, const Place& from, size_t width, size_t height,
               cudaMemcpyKind kind) {
  require(!(to.array && (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost)) &&
              !(from.array && (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice)),
          cudaErrorInvalidMemcpyDirection);
  return copy_of_bytes({from.array, from.corner, from.memory, to.array, to.corner, to.memory,
                        cudaExtent{width, height, 1}, kind});
}

cudaError_t copy_rectangle(Queueing queueing, const Place& to, const Place& from, size_t width,
                           size_t height, cudaMemcpyKind kind) {
  return run_copy(queueing, [&] { return rectangle(to, from, width, height, kind); });
}

// The bytes run on from one row of an array into the next.
cudaError_t copy_run(Queueing queueing, Place to, Place from, size_t bytes, cudaMemcpyKind kind) {
  return query([&] {
    std::vector<Copy> parts;
    while (bytes > 0) {
      const size_t width = std::min({bytes, to.room(), from.room()});
      parts.push_back(rectangle(to, from, width, 1, kind));
      to.advance(width);
      from.advance(width);
      bytes -= width;
    }
    for (const Copy& part : parts) transfer(stream_of(queueing.stream), part, queueing.waiting);
  });
}

}  // namespace

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_rectangle(kBlocking, in_array(to, x, y), in_memory(from, pitch), width, height, kind);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                     size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  return copy_rectangle(async(stream), in_array(to, x, y), in_memory(from, pitch), width, height,
                        kind);
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_rectangle(kBlocking, in_memory(to, pitch), in_array(from, x, y), width, height, kind);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                       size_t y, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return copy_rectangle(async(stream), in_memory(to, pitch), in_array(from, x, y), width, height,
                        kind);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                     cudaArray_const_t from, size_t from_x, size_t from_y,
                                     size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_rectangle(kBlocking, in_array(to, to_x, to_y), in_array(from, from_x, from_y), width,
                        height, kind);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                              cudaMemcpyKind kind) {
  return copy_run(kBlocking, in_array(to, x, y), in_memory(from), bytes, kind);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                   size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_run(async(stream), in_array(to, x, y), in_memory(from), bytes, kind);
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return copy_run(kBlocking, in_memory(to), in_array(from, x, y), bytes, kind);
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y,
                                     size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_run(async(stream), in_memory(to), in_array(from, x, y), bytes, kind);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t from_x, size_t from_y, size_t bytes,
                                   cudaMemcpyKind kind) {
  return copy_run(kBlocking, in_array(to, to_x, to_y), in_array(from, from_x, from_y), bytes, kind);
}
