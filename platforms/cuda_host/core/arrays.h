// CUDA's arrays, which lie in device memory in tiles.
#pragma once

#include <driver_types.h>

#include <algorithm>
#include <deque>

#include "platforms/cuda_host/core/object.h"

namespace heddle::cuda {

// The largest extents, from the programming guide's table of compute capabilities.
constexpr int kMaxTextureWidth = 131072;
constexpr int kMaxTextureHeight = 65536;
constexpr int kMaxTextureSide = 32768;  // With layers, faces, levels or gather.
constexpr int kMaxVolumeSide = 16384;
constexpr int kMaxSlimVolumeSide = 8192;  // Such a volume may be kMaxTextureSide deep.
constexpr int kMaxLayers = 2048;
constexpr int kMaxLinearTexels = 1 << 28;
constexpr int kMaxPitchedHeight = 65000;
constexpr int kMaxTexturePitch = 2097120;
constexpr int kTextureAlignment = 256;
constexpr int kTexturePitchAlignment = 32;

struct TexelFormat {
  explicit TexelFormat(const cudaChannelFormatDesc& described);

  unsigned texel_bytes() const { return channels * description.x / 8; }
  bool holds_floats() const { return type >= HEDDLE_CHANNEL_F16; }

  cudaChannelFormatDesc description;
  heddle_channel_type type;
  unsigned channels;
  bool is_normalised;
};

// One level of an image. Its slices are planes, layers or faces.
struct Array : Object {
  Array(Context& owner, const TexelFormat& texels, const cudaExtent& size, unsigned its_flags,
        uint32_t its_tiling)
      : context(owner), format(texels), extent(size), flags(its_flags), tiling(its_tiling) {}

  static Array& make(Context& owner, const TexelFormat& format, const cudaExtent& extent,
                     unsigned flags);
  // Waits for the work that may use it.
  static void free(const void* handle);

  uint64_t row_bytes() const { return extent.width * format.texel_bytes(); }
  uint64_t rows() const { return std::max<size_t>(extent.height, 1); }
  uint64_t slices() const { return std::max<size_t>(extent.depth, 1); }
  // These include the padding to whole tiles.
  uint64_t pitch() const;
  uint64_t slice_bytes() const;
  uint64_t bytes() const { return slices() * slice_bytes(); }

  Context& context;
  const TexelFormat format;
  const cudaExtent extent;  // 0 on an axis that it does not have.
  const unsigned flags;
  const uint32_t tiling;
  char* address = nullptr;
};

// Its levels share one allocation.
struct MipmappedArray : Object {
  static MipmappedArray& make(Context& owner, const TexelFormat& format, const cudaExtent& extent,
                              unsigned flags, unsigned wanted_levels);
  static void free(const void* handle);

  std::deque<Array> levels;
};

}  // namespace heddle::cuda
