// Copies in which a side is tiled. They go by rectangles, so that whole tiles move at once.
#include <algorithm>
#include <vector>

#include "ptx_frontend/texture/descriptor.h"
#include "sc_models/copy_engine/copy_engine.h"

namespace heddle {
namespace {

constexpr uint64_t kBandRows = 16;
constexpr uint64_t kBandBytes = 4096;

struct Rectangle {
  uint64_t x, y, row_bytes, rows;
};

// Bytes that are consecutive both in memory and in the rectangle, whose rows lie back to back.
struct Segment {
  uint64_t address;
  size_t offset;
  size_t bytes;
};

// In the order of their addresses, unless rows overlap.
std::vector<Segment> segments_of(uint64_t base, uint64_t pitch, const CopyPayload::Tiles& start,
                                 const Rectangle& part) {
  const ptx::Tiling tiles(start.tiling);
  const uint64_t left = part.x + (start.tiling != 0 ? start.x : 0);
  const uint64_t top = part.y + (start.tiling != 0 ? start.y : 0);
  const uint64_t right = left + part.row_bytes;
  const uint64_t bottom = top + part.rows;
  std::vector<Segment> segments;
  for (uint64_t y = top, next_y = 0; y < bottom; y = next_y) {
    next_y = std::min((y | (tiles.height() - 1)) + 1, bottom);
    for (uint64_t x = left, next_x = 0; x < right; x = next_x) {
      next_x = tiles.height() == 1 ? right : std::min((x | (tiles.width() - 1)) + 1, right);
      for (uint64_t row = y; row < next_y; ++row) {
        segments.push_back({base + tiles.offset(x, row, pitch),
                            (row - top) * part.row_bytes + (x - left), next_x - x});
      }
    }
  }
  return segments;
}

// Visits each run of segments that adjoin in memory.
template <class Visit>
void for_each_run_of(std::span<const Segment> segments, Visit visit) {
  while (!segments.empty()) {
    size_t count = 0;
    size_t bytes = 0;
    while (count < segments.size() && segments[count].address == segments[0].address + bytes)
      bytes += segments[count++].bytes;
    visit(segments.first(count), bytes);
    segments = segments.subspan(count);
  }
}

}  // namespace

void CopyEngine::copy_tiles(const CopyPayload& copy, const std::function<bool(size_t)>& moved) {
  std::vector<uint8_t> rectangle(kBandRows * kBandBytes);
  std::vector<uint8_t> run(rectangle.size());
  for (uint64_t y = 0; y < copy.rows; y += kBandRows) {
    for (uint64_t x = 0; x < copy.row_bytes; x += kBandBytes) {
      const Rectangle part = {x, y, std::min(kBandBytes, copy.row_bytes - x),
                              std::min(kBandRows, copy.rows - y)};
      for_each_run_of(segments_of(copy.source, copy.source_pitch, copy.source_tiles, part),
                      [&](std::span<const Segment> segments, size_t bytes) {
                        memory.read(segments[0].address, {run.data(), bytes}, "a copy's source");
                        for (const auto& [address, offset, count] : segments)
                          std::copy_n(&run[address - segments[0].address], count,
                                      &rectangle[offset]);
                      });
      for_each_run_of(
          segments_of(copy.destination, copy.destination_pitch, copy.destination_tiles, part),
          [&](std::span<const Segment> segments, size_t bytes) {
            for (const auto& [address, offset, count] : segments)
              std::copy_n(&rectangle[offset], count, &run[address - segments[0].address]);
            memory.write(segments[0].address, {run.data(), bytes}, "a copy's destination");
          });
      if (!moved(part.row_bytes * part.rows)) return;
    }
  }
}

}  // namespace heddle
