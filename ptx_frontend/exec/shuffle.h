#pragma once

#include <cstdint>

namespace heddle::ptx {

enum class Shuffle : uint8_t { kUp, kDown, kButterfly, kIndex };

struct ShuffleSource {
  int lane;  // The reader's own if the other is out of range.
  bool in_range;
};

// `b` and `c` are the instruction's operands of those names.
constexpr ShuffleSource shuffle_source(Shuffle kind, int lane, uint32_t b, uint32_t c) {
  const int distance = b & 31;
  const int segment = c >> 8 & 31;
  const int bound = (lane & segment) | (c & 31 & ~segment);
  const int from = kind == Shuffle::kUp          ? lane - distance
                   : kind == Shuffle::kDown      ? lane + distance
                   : kind == Shuffle::kButterfly ? lane ^ distance
                                                 : (lane & segment) | (distance & ~segment);
  const bool in_range = kind == Shuffle::kUp ? from >= bound : from <= bound;
  return {in_range ? from : lane, in_range};
}

}  // namespace heddle::ptx
