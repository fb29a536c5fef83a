#pragma once

#include <bit>
#include <cstdint>

#include "heddle/gpu_config.h"

namespace heddle {

// Scatters consecutive numbers, so that no stride keeps meeting the same slice, set or bank.
constexpr uint64_t scramble(uint64_t number) { return number * 0x9E37'79B9'7F4A'7C15 >> 40; }

// Where a physical address lives. Each round of `l2.slices` stripes gives one to every slice, and
// the rounds start at different slices.
class AddressMap {
 public:
  struct Place {
    uint32_t slice;
    uint64_t in_slice;  // The address among that slice's own bytes.
  };

  struct Row {
    uint32_t bank;
    uint64_t row;
  };

  explicit AddressMap(const GpuConfig& config)
      : stripe_bits_(std::countr_zero(config.memory.interleave)),
        slices_(config.l2.slices),
        channels_(config.memory.channels),
        banks_(config.dram.banks),
        row_bytes_(config.dram.row) {}

  Place place_of(uint64_t address) const {
    const uint64_t stripe = address >> stripe_bits_;
    const uint64_t round = stripe / slices_;
    const auto slice = static_cast<uint32_t>(stripe - round * slices_ + scramble(round)) % slices_;
    return {slice, (round << stripe_bits_) + (address - (stripe << stripe_bits_))};
  }

  uint32_t channel_of(const Place& place) const { return place.slice % channels_; }

  // The address among the channel's own bytes.
  uint64_t in_channel(const Place& place) const {
    const uint64_t round = place.in_slice >> stripe_bits_;
    const uint64_t stripe = round * (slices_ / channels_) + place.slice / channels_;
    return (stripe << stripe_bits_) + (place.in_slice - (round << stripe_bits_));
  }

  Row row_of(uint64_t in_channel) const {
    const uint64_t number = in_channel / row_bytes_;
    const uint64_t row = number / banks_;
    return {static_cast<uint32_t>((number + scramble(row)) % banks_), row};
  }

  // How many bytes each channel needs for a memory of that size.
  uint64_t channel_bytes(uint64_t size) const {
    const uint64_t rounds = ((size - 1) >> stripe_bits_) / slices_ + 1;
    return rounds * (slices_ / channels_) << stripe_bits_;
  }

 private:
  unsigned stripe_bits_;
  uint32_t slices_;
  uint32_t channels_;
  uint32_t banks_;
  uint64_t row_bytes_;
};

}  // namespace heddle
