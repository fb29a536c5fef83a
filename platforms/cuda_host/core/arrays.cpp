#include "platforms/cuda_host/core/arrays.h"

#include <bit>

#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/memory.h"

namespace heddle::cuda {
namespace {

bool has_layers(unsigned flags) { return flags & (cudaArrayLayered | cudaArrayCubemap); }

void check_shape(const cudaExtent& extent, unsigned flags, bool is_mipmapped) {
  if (flags & (cudaArraySparse | cudaArrayDeferredMapping)) refuse("a sparse or unmapped array");
  require((flags & ~(cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap |
                     cudaArrayTextureGather | cudaArrayColorAttachment)) == 0);
  const auto [width, height, depth] = extent;
  const size_t side = std::max(width, height);
  require(width > 0);
  require(!(flags & cudaArrayTextureGather) || (height > 0 && depth == 0));
  require(!(flags & cudaArrayCubemap) ||
          (width == height && (flags & cudaArrayLayered ? depth % 6 == 0 : depth == 6)));
  if (has_layers(flags)) {
    require(side <= kMaxTextureSide && depth > 0 && depth <= kMaxLayers);
  } else if (depth > 0) {
    require(height > 0 && side <= kMaxVolumeSide &&
            (depth <= kMaxVolumeSide || (side <= kMaxSlimVolumeSide && depth <= kMaxTextureSide)));
  } else if (is_mipmapped || (flags & cudaArrayTextureGather)) {
    require(side <= kMaxTextureSide);
  } else {
    require(width <= kMaxTextureWidth && height <= kMaxTextureHeight);
  }
}

uint32_t tiling_for(const Context& owner, const TexelFormat& format, const cudaExtent& extent) {
  return extent.height > 1 ? heddle_choose_tiling(owner.device.driver, format.texel_bytes()) : 0;
}

}  // namespace

TexelFormat::TexelFormat(const cudaChannelFormatDesc& described) : description(described) {
  const auto [bits, y, z, w, kind] = described;
  if (kind == cudaChannelFormatKindNV12 || kind > cudaChannelFormatKindSignedNormalized16X4) {
    refuse("a block-compressed, packed or planar format");
  }
  is_normalised = kind > cudaChannelFormatKindNV12;
  channels = y == 0 ? 1 : z == 0 ? 2 : 4;
  const bool is_float = kind == cudaChannelFormatKindFloat;
  const int upper = channels == 4 ? bits : 0;
  require(kind != cudaChannelFormatKindNone && (y == 0 || y == bits) && z == upper && w == upper &&
              (bits == 16 || (bits == 8 && !is_float) || (bits == 32 && !is_normalised)),
          cudaErrorInvalidChannelDescriptor);
  const bool is_signed =
      kind == cudaChannelFormatKindSigned || kind >= cudaChannelFormatKindSignedNormalized8X1;
  const int narrowest = is_float    ? HEDDLE_CHANNEL_F16 - 1
                        : is_signed ? HEDDLE_CHANNEL_S8
                                    : HEDDLE_CHANNEL_U8;
  type = static_cast<heddle_channel_type>(narrowest + bits / 16);
}

uint64_t Array::pitch() const { return round_up(row_bytes(), HEDDLE_TILE_ROW_BYTES(tiling)); }

uint64_t Array::slice_bytes() const { return pitch() * round_up(rows(), HEDDLE_TILE_ROWS(tiling)); }

Array& Array::make(Context& owner, const TexelFormat& format, const cudaExtent& extent,
                   unsigned flags) {
  check_shape(extent, flags, false);
  auto array =
      std::make_unique<Array>(owner, format, extent, flags, tiling_for(owner, format, extent));
  array->address = memory::allocate_hidden(owner, array->bytes());
  return static_cast<Array&>(keep(std::move(array), &owner));
}

void Array::free(const void* handle) {
  const Array& array = find<Array>(handle);
  const void* address = array.address;
  destroy(array);
  memory::free(address);
}

MipmappedArray& MipmappedArray::make(Context& owner, const TexelFormat& format,
                                     const cudaExtent& extent, unsigned flags,
                                     unsigned wanted_levels) {
  check_shape(extent, flags, true);
  const size_t longest =
      std::max({extent.width, extent.height, has_layers(flags) ? 0 : extent.depth});
  const unsigned count = std::clamp<unsigned>(wanted_levels, 1, std::bit_width(longest));
  auto made = std::make_unique<MipmappedArray>();
  uint64_t bytes = 0;
  for (unsigned level = 0; level < count; ++level) {
    const auto shrunk = [&](size_t size) { return size ? std::max<size_t>(size >> level, 1) : 0; };
    const cudaExtent size = {shrunk(extent.width), shrunk(extent.height),
                             has_layers(flags) ? extent.depth : shrunk(extent.depth)};
    made->levels.emplace_back(owner, format, size, flags, tiling_for(owner, format, extent));
    bytes += round_up(made->levels.back().bytes(), kTextureAlignment);
  }
  char* next = memory::allocate_hidden(owner, bytes);
  for (Array& level : made->levels) {
    level.address = next;
    next += round_up(level.bytes(), kTextureAlignment);
  }
  return static_cast<MipmappedArray&>(keep(std::move(made), &owner));
}

void MipmappedArray::free(const void* handle) {
  const auto& array = find<MipmappedArray>(handle);
  const void* address = array.levels.front().address;
  destroy(array);
  memory::free(address);
}

}  // namespace heddle::cuda
