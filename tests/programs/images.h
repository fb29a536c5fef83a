// Arrays and texture objects, in few words.
#pragma once

#include <algorithm>

#include "cases.h"

template <class T>
void fill(cudaArray_t array, std::vector<T> texels) {
  cudaMemcpy3DParms copy = {};
  OK(cudaArrayGetInfo(nullptr, &copy.extent, nullptr, array));
  copy.extent.height = std::max<size_t>(copy.extent.height, 1);
  copy.extent.depth = std::max<size_t>(copy.extent.depth, 1);
  copy.srcPtr = {texels.data(), copy.extent.width * sizeof(T), 0, copy.extent.height};
  copy.dstArray = array;
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
}

template <class T>
cudaResourceDesc array_of(const std::vector<T>& texels, cudaExtent extent, unsigned flags = 0,
                          cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  OK(cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags));
  fill(resource.res.array.array, texels);
  return resource;
}

inline cudaTextureDesc sampling(cudaTextureFilterMode filter = cudaFilterModePoint,
                                cudaTextureAddressMode mode = cudaAddressModeClamp,
                                bool is_normalised = false) {
  cudaTextureDesc described = {{mode, mode, mode}, filter};
  described.normalizedCoords = is_normalised;
  return described;
}

inline cudaTextureObject_t texture_of(const cudaResourceDesc& resource,
                                      const cudaTextureDesc& described = sampling()) {
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &described, nullptr));
  return texture;
}

template <class T, class Function>
__global__ void evaluate_each(T* results, Function function) {
  results[threadIdx.x] = function(threadIdx.x);
}

// The values of a device function for 0 to count - 1.
template <class T, class Function>
std::vector<T> evaluate(int count, Function function) {
  T* results = device_array<T>(count);
  evaluate_each<<<1, count>>>(results, function);
  return download(results, count);
}
