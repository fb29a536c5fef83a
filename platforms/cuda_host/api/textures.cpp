// Arrays, and texture and surface objects.
#include "platforms/cuda_host/core/textures.h"

#include <cstring>

#include "platforms/cuda_host/api/api.h"
#include "platforms/cuda_host/core/arrays.h"

using namespace heddle::cuda;

namespace {

cudaResourceDesc read_resource(const cudaResourceDesc* given) {
  cudaResourceDesc resource{};
  std::memcpy(&resource, &at(given), size_of_resource_description());
  return resource;
}

cudaError_t give_resource(cudaResourceDesc* resource, uint64_t object, bool is_surface) {
  return call([&](Context&) {
    std::memcpy(&at(resource), &Texture::at(object, is_surface).resource,
                size_of_resource_description());
  });
}

}  // namespace

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent extent, unsigned flags) {
  return call([&](Context& context) {
    at(array) = nullptr;
    *array = Array::make(context, TexelFormat(at(format)), extent, flags).handle();
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* array,
                                     const cudaChannelFormatDesc* format, cudaExtent extent,
                                     unsigned levels, unsigned flags) {
  return call([&](Context& context) {
    at(array) = nullptr;
    *array = MipmappedArray::make(context, TexelFormat(at(format)), extent, flags, levels).handle();
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t mipmapped,
                                       unsigned level) {
  return call([&](Context&) {
    const auto& levels = find<MipmappedArray>(mipmapped).levels;
    require(level < levels.size());
    at(array) = levels[level].handle();
  });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return call([&](Context&) {
    if (array) Array::free(array);
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
  return call([&](Context&) {
    if (array) MipmappedArray::free(array);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                             cudaArray_t handle) {
  return call([&](Context&) {
    const Array& array = find<Array>(handle);
    if (format) *format = array.format.description;
    if (extent) *extent = array.extent;
    if (flags) *flags = array.flags;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return call([&](Context&) { at(format) = find<Array>(array).format.description; });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling,
                                    const cudaResourceViewDesc* view) {
  return call([&](Context& context) {
    if (view) refuse("a texture's resource view");
    at(texture) = 0;
    *texture = create<Texture>(&context, context, read_resource(resource), at(sampling)).address();
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface,
                                    const cudaResourceDesc* resource) {
  return call([&](Context& context) {
    at(surface) = 0;
    *surface = create<Texture>(&context, context, read_resource(resource), std::nullopt).address();
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return call([&](Context&) {
    if (texture != 0) Texture::free(texture, false);
  });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return call([&](Context&) {
    if (surface != 0) Texture::free(surface, true);
  });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaTextureObject_t texture) {
  return give_resource(resource, texture, false);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaSurfaceObject_t surface) {
  return give_resource(resource, surface, true);
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling,
                                            cudaTextureObject_t texture) {
  return call([&](Context&) { at(sampling) = *Texture::at(texture, false).sampling; });
}
