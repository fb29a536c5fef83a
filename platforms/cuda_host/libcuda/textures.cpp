// Arrays, and texture and surface objects.
#include "platforms/cuda_host/core/textures.h"

#include <algorithm>

#include "platforms/cuda_host/core/arrays.h"
#include "platforms/cuda_host/libcuda/driver_api.h"

using namespace heddle::cuda;

namespace {

// In the order of heddle_channel_type.
constexpr CUarray_format kPlainFormats[] = {
    CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_UNSIGNED_INT32,
    CU_AD_FORMAT_SIGNED_INT8,   CU_AD_FORMAT_SIGNED_INT16,   CU_AD_FORMAT_SIGNED_INT32,
    CU_AD_FORMAT_HALF,          CU_AD_FORMAT_FLOAT};
// Both interfaces list the twelve normalised formats in the same order.
constexpr int kNormalisedOffset =
    int{CU_AD_FORMAT_UNORM_INT8X1} - int{cudaChannelFormatKindUnsignedNormalized8X1};

TexelFormat format_of(CUarray_format format, unsigned channels) {
  require(format != 0 && (channels == 1 || channels == 2 || channels == 4));
  const int plain = std::ranges::find(kPlainFormats, format) - kPlainFormats;
  int bits = 8 << plain % 3;
  cudaChannelFormatKind kind =
      plain < HEDDLE_CHANNEL_S8 ? cudaChannelFormatKindUnsigned : cudaChannelFormatKindSigned;
  if (format == CU_AD_FORMAT_HALF || format == CU_AD_FORMAT_FLOAT) {
    bits *= 2;
    kind = cudaChannelFormatKindFloat;
  } else if (format >= CU_AD_FORMAT_UNORM_INT8X1 && format <= CU_AD_FORMAT_SNORM_INT16X4) {
    bits = 8 << (format - CU_AD_FORMAT_UNORM_INT8X1) / 3 % 2;
    kind = static_cast<cudaChannelFormatKind>(format - kNormalisedOffset);
  } else if (plain == std::ssize(kPlainFormats)) {
    kind = cudaChannelFormatKindNV12;  // It is refused like all the rest.
  }
  const int upper = channels == 4 ? bits : 0;
  return TexelFormat({bits, channels > 1 ? bits : 0, upper, upper, kind});
}

CUarray_format driver_format(const TexelFormat& format) {
  return format.is_normalised
             ? static_cast<CUarray_format>(format.description.f + kNormalisedOffset)
             : kPlainFormats[format.type];
}

cudaResourceDesc resource_of(const CUDA_RESOURCE_DESC& given) {
  require(given.flags == 0);
  // Arrays are described alike.
  auto resource = std::bit_cast<cudaResourceDesc>(given);
  if (given.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& [address, format, channels, bytes] = given.res.linear;
    resource.res.linear = {pointer_at(address), format_of(format, channels).description, bytes};
  } else if (given.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& [address, format, channels, width, height, pitch] = given.res.pitch2D;
    resource.res.pitch2D = {pointer_at(address), format_of(format, channels).description, width,
                            height, pitch};
  }
  return resource;
}

CUDA_RESOURCE_DESC driver_resource(const cudaResourceDesc& resource) {
  CUDA_RESOURCE_DESC shown = {.resType = static_cast<CUresourcetype>(resource.resType)};
  shown.res.array.hArray = reinterpret_cast<CUarray>(resource.res.array.array);
  if (resource.resType == cudaResourceTypeLinear) {
    const auto& [texels, description, bytes] = resource.res.linear;
    const TexelFormat format(description);
    shown.res.linear = {reinterpret_cast<uintptr_t>(texels), driver_format(format), format.channels,
                        bytes};
  } else if (resource.resType == cudaResourceTypePitch2D) {
    const auto& [texels, description, width, height, pitch] = resource.res.pitch2D;
    const TexelFormat format(description);
    shown.res.pitch2D = {reinterpret_cast<uintptr_t>(texels),
                         driver_format(format),
                         format.channels,
                         width,
                         height,
                         pitch};
  }
  return shown;
}

TexelFormat format_in(const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeArray)
    return find<Array>(resource.res.array.array).format;
  if (resource.resType == cudaResourceTypeMipmappedArray) {
    return find<MipmappedArray>(resource.res.mipmap.mipmap).levels.front().format;
  }
  return TexelFormat(resource.res.linear.desc);  // That of pitched memory is in the same place.
}

cudaTextureDesc sampling_of(const CUDA_TEXTURE_DESC& given, const TexelFormat& format) {
  // Integers of 32 bits are read as they are, whatever the flag says.
  const bool promotes = !(given.flags & CU_TRSF_READ_AS_INTEGER) && format.description.x < 32;
  cudaTextureDesc sampling = {
      .filterMode = static_cast<cudaTextureFilterMode>(given.filterMode),
      .readMode = promotes ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
      .sRGB = (given.flags & CU_TRSF_SRGB) != 0,
      .normalizedCoords = (given.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0,
      .maxAnisotropy = given.maxAnisotropy,
      .mipmapFilterMode = static_cast<cudaTextureFilterMode>(given.mipmapFilterMode),
      .mipmapLevelBias = given.mipmapLevelBias,
      .minMipmapLevelClamp = given.minMipmapLevelClamp,
      .maxMipmapLevelClamp = given.maxMipmapLevelClamp,
      .seamlessCubemap = (given.flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0};
  for (int axis = 0; axis < 3; ++axis) {
    sampling.addressMode[axis] = static_cast<cudaTextureAddressMode>(given.addressMode[axis]);
  }
  std::ranges::copy(given.borderColor, sampling.borderColor);
  return sampling;
}

}  // namespace

CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* described) {
  return in_context([&](Context& context) {
    const auto [width, height, depth, format, channels, flags] = at(described);
    require(array != nullptr);
    *array =
        Array::make(context, format_of(format, channels), {width, height, depth}, flags).handle();
  });
}

CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* described) {
  if (!described) return CUDA_ERROR_INVALID_VALUE;
  const auto [width, height, format, channels] = *described;
  const CUDA_ARRAY3D_DESCRIPTOR flat = {width, height, 0, format, channels, 0};
  return cuArray3DCreate_v2(array, &flat);
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* described,
                                unsigned levels) {
  return in_context([&](Context& context) {
    const auto [width, height, depth, format, channels, flags] = at(described);
    require(array != nullptr);
    *array = MipmappedArray::make(context, format_of(format, channels), {width, height, depth},
                                  flags, levels)
                 .handle();
  });
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR* described, CUarray handle) {
  return driver_query([&] {
    const Array& array = find<Array>(handle);
    const auto [width, height, depth] = array.extent;
    at(described) = {width,      height, depth, driver_format(array.format), array.format.channels,
                     array.flags};
  });
}

CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR* described, CUarray handle) {
  return driver_query([&] {
    const Array& array = find<Array>(handle);
    require(array.extent.depth == 0);
    at(described) = {array.extent.width, array.extent.height, driver_format(array.format),
                     array.format.channels};
  });
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* described,
                           const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  return in_context([&](Context& context) {
    if (view) refuse("a texture's resource view");
    require(texture != nullptr);
    const cudaResourceDesc resource = resource_of(at(described));
    *texture =
        create<Texture>(&context, context, resource, sampling_of(at(sampling), format_in(resource)))
            .address();
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* described) {
  return in_context([&](Context& context) {
    require(surface != nullptr);
    *surface =
        create<Texture>(&context, context, resource_of(at(described)), std::nullopt).address();
  });
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* described, CUtexObject texture) {
  return driver_query(
      [&] { at(described) = driver_resource(Texture::at(texture, false).resource); });
}

CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* described, CUsurfObject surface) {
  return driver_query(
      [&] { at(described) = driver_resource(Texture::at(surface, true).resource); });
}
