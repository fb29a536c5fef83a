#include "platforms/cuda_host/core/textures.h"

#include <cmath>
#include <cstring>
#include <map>

#include "platforms/cuda_host/core/arrays.h"
#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/memory.h"

namespace heddle::cuda {
namespace {

std::map<uint64_t, Texture*> textures;

heddle_texture_record record_of(const TexelFormat& format, const void* texels, uint64_t width,
                                uint64_t rows, uint64_t pitch) {
  return {.magic = HEDDLE_TEXTURE_MAGIC,
          .channel_type = format.type,
          .channels = format.channels,
          .flags = format.is_normalised ? uint32_t{HEDDLE_TEXTURE_NORMALISED_READS} : 0,
          .size = {static_cast<uint32_t>(width), static_cast<uint32_t>(rows), 1},
          .levels = 1,
          .pitch = static_cast<uint32_t>(pitch),
          .addresses = {reinterpret_cast<uintptr_t>(texels)}};
}

heddle_texture_record record_of(const Context& user, const Array& array) {
  require(&array.context.device == &user.device, cudaErrorInvalidResourceHandle);
  heddle_texture_record record =
      record_of(array.format, array.address, array.extent.width, array.rows(), array.pitch());
  record.size[2] = array.slices();
  record.tiling = array.tiling;
  if (array.flags & cudaArrayLayered) record.flags |= HEDDLE_TEXTURE_LAYERED;
  if (array.flags & cudaArrayCubemap) record.flags |= HEDDLE_TEXTURE_CUBE;
  return record;
}

heddle_texture_record record_of(const Context& user, const MipmappedArray& array) {
  heddle_texture_record record = record_of(user, array.levels.front());
  record.flags |= HEDDLE_TEXTURE_MIPMAPPED;
  record.levels = 0;
  for (const Array& level : array.levels) {
    record.addresses[record.levels++] = reinterpret_cast<uintptr_t>(level.address);
  }
  return record;
}

void check_texels(const Context& user, const void* texels, uint64_t bytes) {
  const Region region = memory::region_of(texels);
  require(reinterpret_cast<uintptr_t>(texels) % kTextureAlignment == 0 &&
          region.is_reachable_from(user.device) && region.holds(texels, bytes));
}

heddle_texture_record record_of(const Context& user, const cudaResourceDesc& resource) {
  switch (resource.resType) {
    case cudaResourceTypeArray:
      return record_of(user, find<Array>(resource.res.array.array));
    case cudaResourceTypeMipmappedArray:
      return record_of(user, find<MipmappedArray>(resource.res.mipmap.mipmap));
    case cudaResourceTypeLinear: {
      const auto& [texels, description, bytes] = resource.res.linear;
      const TexelFormat format(description);
      const size_t width = bytes / format.texel_bytes();
      require(width > 0 && width <= kMaxLinearTexels);
      check_texels(user, texels, bytes);
      return record_of(format, texels, width, 1, 0);
    }
    case cudaResourceTypePitch2D: {
      const auto& [texels, description, width, height, pitch] = resource.res.pitch2D;
      const TexelFormat format(description);
      require(width > 0 && width <= kMaxTextureWidth && height > 0 && height <= kMaxPitchedHeight);
      const size_t row_bytes = width * format.texel_bytes();
      require(pitch >= row_bytes && pitch <= kMaxTexturePitch &&
              pitch % kTexturePitchAlignment == 0);
      check_texels(user, texels, (height - 1) * pitch + row_bytes);
      return record_of(format, texels, width, height, pitch);
    }
  }
  throw Failure{cudaErrorInvalidValue};
}

int32_t in_256ths(float level) {
  require(!std::isnan(level));
  return static_cast<int32_t>(std::lround(std::clamp(level, -1024.0F, 1024.0F) * 256));
}

void set_reading(heddle_texture_record& record, const cudaTextureDesc& sampling) {
  require(static_cast<unsigned>(sampling.readMode) <= cudaReadModeNormalizedFloat);
  const uint32_t type = record.channel_type;
  if (sampling.readMode == cudaReadModeNormalizedFloat && type < HEDDLE_CHANNEL_F16) {
    require(type != HEDDLE_CHANNEL_U32 && type != HEDDLE_CHANNEL_S32, cudaErrorInvalidNormSetting);
    record.flags |= HEDDLE_TEXTURE_NORMALISED_READS;
  }
  if (sampling.sRGB && type == HEDDLE_CHANNEL_U8) record.flags |= HEDDLE_TEXTURE_SRGB;
}

void set_addressing(heddle_texture_record& record, const cudaTextureDesc& sampling) {
  if (sampling.normalizedCoords) record.flags |= HEDDLE_TEXTURE_NORMALISED_COORDINATES;
  if (sampling.seamlessCubemap) record.flags |= HEDDLE_TEXTURE_SEAMLESS;
  for (unsigned axis = 0; axis < 3; ++axis) {
    // The two enumerations agree. Only normalised coordinates repeat, and a cube has one mode.
    const bool is_cube = record.flags & HEDDLE_TEXTURE_CUBE;
    const unsigned mode = sampling.addressMode[is_cube ? 0 : axis];
    require(mode <= cudaAddressModeBorder);
    const bool is_kept = sampling.normalizedCoords || mode == cudaAddressModeBorder;
    record.address_modes[axis] = is_kept ? mode : uint32_t{HEDDLE_ADDRESS_CLAMP};
  }
  std::memcpy(record.border, sampling.borderColor, sizeof record.border);
}

void set_filtering(heddle_texture_record& record, const cudaTextureDesc& sampling) {
  require(static_cast<unsigned>(sampling.filterMode) <= cudaFilterModeLinear &&
          static_cast<unsigned>(sampling.mipmapFilterMode) <= cudaFilterModeLinear);
  if (sampling.filterMode == cudaFilterModeLinear) {
    require(record.channel_type >= HEDDLE_CHANNEL_F16 ||
                (record.flags & HEDDLE_TEXTURE_NORMALISED_READS),
            cudaErrorInvalidFilterSetting);
    record.flags |= HEDDLE_TEXTURE_LINEAR_FILTER;
  }
  if (!(record.flags & HEDDLE_TEXTURE_MIPMAPPED)) return;
  if (sampling.maxAnisotropy > 1) refuse("anisotropic filtering");
  if (sampling.mipmapFilterMode == cudaFilterModeLinear) {
    record.flags |= HEDDLE_TEXTURE_LINEAR_MIPMAP_FILTER;
  }
  record.level_bias = in_256ths(sampling.mipmapLevelBias);
  record.min_level = in_256ths(sampling.minMipmapLevelClamp);
  record.max_level = in_256ths(sampling.maxMipmapLevelClamp);
}

}  // namespace

Texture::Texture(Context& owner, const cudaResourceDesc& its_resource,
                 const std::optional<cudaTextureDesc>& its_sampling)
    : context(owner), resource(its_resource), sampling(its_sampling) {
  require(sampling || resource.resType == cudaResourceTypeArray);
  heddle_texture_record record = record_of(owner, resource);
  if (sampling) set_reading(record, *sampling);
  if (resource.resType == cudaResourceTypeLinear) {
    std::fill_n(record.address_modes, 3, HEDDLE_ADDRESS_BORDER);
  } else if (sampling) {
    set_addressing(record, *sampling);
    set_filtering(record, *sampling);
  }
  address_ = reinterpret_cast<uintptr_t>(memory::allocate_hidden(owner, sizeof record));
  owner.device.call(heddle_annotate, HEDDLE_NOTE_BORROWED, address_, sizeof record);
  owner.device.call(heddle_write, kTransferRing, address_, &record, sizeof record);
  textures[address_] = this;
}

Texture::~Texture() { textures.erase(address_); }

Texture& Texture::at(uint64_t address, bool is_surface) {
  const auto found = textures.find(address);
  require(found != textures.end() && found->second->sampling.has_value() != is_surface);
  return *found->second;
}

void Texture::free(uint64_t address, bool is_surface) {
  const Texture& texture = at(address, is_surface);
  Context& context = texture.context;
  destroy(texture);
  context.release_after(context.ends(), [&context, address] {
    // A kernel that is given the stale handle must fault.
    const uint32_t no_magic = 0;
    context.device.call(heddle_write, kTransferRing, address, &no_magic, sizeof no_magic);
    memory::release(reinterpret_cast<void*>(address));
  });
}

}  // namespace heddle::cuda
