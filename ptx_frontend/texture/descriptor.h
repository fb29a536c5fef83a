// What a texture's or a surface's handle points to: heddle_texture_record of <heddle/registers.h>.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace heddle::ptx {

enum class ChannelType : uint32_t { kU8, kU16, kU32, kS8, kS16, kS32, kF16, kF32 };
enum class AddressMode : uint32_t { kWrap, kClamp, kMirror, kBorder };

// Tiles lie in row order, and so do the bytes of a tile. With one row to a tile, memory is linear.
struct Tiling {
  unsigned width_log2 = 0;  // Of its bytes.
  unsigned height_log2 = 0;

  explicit Tiling(uint32_t packed) : width_log2(packed & 15), height_log2(packed >> 4 & 15) {}

  uint64_t width() const { return uint64_t{1} << width_log2; }
  uint64_t height() const { return uint64_t{1} << height_log2; }

  static uint64_t pad(uint64_t count, uint64_t side) { return (count + side - 1) & -side; }

  // Of byte `x` in row `y`.
  uint64_t offset(uint64_t x, uint64_t y, uint64_t pitch) const {
    const uint64_t column = x & (width() - 1);
    const uint64_t row = y & (height() - 1);
    return (y - row) * pitch + ((x - column) << height_log2) + (row << width_log2) + column;
  }
};

struct Descriptor {
  static constexpr uint32_t kMagic = 0x52545854;
  static constexpr uint32_t kMaxLevels = 16;
  // Each level of detail and each filter weight is a whole number of these parts.
  static constexpr int kFractions = 256;

  enum Flag : uint32_t {
    kNormalisedCoordinates = 1,
    kNormalisedReads = 2,
    kLinearFilter = 4,
    kLinearMipmapFilter = 8,
    kSrgb = 16,
    kLayered = 32,
    kCube = 64,
    kSeamless = 128,
    kMipmapped = 256,
  };

  uint32_t magic;
  ChannelType channel_type;
  uint32_t channels;
  uint32_t flags;
  std::array<uint32_t, 3> size;
  uint32_t levels;
  std::array<AddressMode, 3> address_modes;
  uint32_t tiling;
  std::array<uint32_t, 4> border;
  int32_t level_bias;
  int32_t min_level;
  int32_t max_level;
  uint32_t pitch;
  std::array<uint64_t, kMaxLevels> addresses;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  bool is_signed() const {
    return channel_type >= ChannelType::kS8 && channel_type <= ChannelType::kS32;
  }
  bool holds_floats() const { return channel_type >= ChannelType::kF16; }
  bool gives_floats() const { return holds_floats() || has(kNormalisedReads); }
  unsigned channel_bytes() const {
    static constexpr std::array<uint8_t, 8> kBytes = {1, 2, 4, 1, 2, 4, 2, 4};
    return kBytes[static_cast<size_t>(channel_type)];
  }
  unsigned texel_bytes() const { return channels * channel_bytes(); }

  // The number of layers and faces is the same at each level.
  uint32_t extent(unsigned axis, unsigned level) const {
    return axis == 2 && (has(kLayered) || has(kCube)) ? size[2] : std::max(size[axis] >> level, 1U);
  }

  // Of byte `x` in row `y` of slice `z`.
  uint64_t address(unsigned level, uint64_t x, uint64_t y, uint64_t z) const {
    const Tiling tiles(tiling);
    const uint64_t row_bytes =
        level == 0 ? pitch : Tiling::pad(uint64_t{extent(0, level)} * texel_bytes(), tiles.width());
    return addresses[level] +
           tiles.offset(x, z * Tiling::pad(extent(1, level), tiles.height()) + y, row_bytes);
  }
  // Whether every field is in its range, and each texel aligned.
  bool is_valid() const;
};

// What a shader sees of a texel: four integers, or the bits of four floats.
using Colour = std::array<uint32_t, 4>;
using Texel = std::array<uint8_t, 16>;

Colour decode_texel(const Descriptor& descriptor, const Texel& texel);
Texel encode_texel(const Descriptor& descriptor, const Colour& colour);

}  // namespace heddle::ptx
