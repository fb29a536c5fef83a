// Finds the host memory behind a row of addresses. Included once for each vector target.
#if defined(HEDDLE_ADDRESSES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEDDLE_ADDRESSES_INL_H
#undef HEDDLE_ADDRESSES_INL_H
#else
#define HEDDLE_ADDRESSES_INL_H
#endif

#include "ptx_frontend/exec/lanes-inl.h"
#include "ptx_frontend/exec/region.h"
#include "ptx_frontend/exec/request.h"

HWY_BEFORE_NAMESPACE();
namespace heddle::ptx::HWY_NAMESPACE {

enum class Shape : uint8_t {
  kIrregular,  // The lanes must be taken one by one.
  kConsecutive,
  kUniform,
  kScattered,  // Within one region, at offsets from `memory`.
};

struct Footprint {
  Shape shape = Shape::kIrregular;
  uint8_t* memory = nullptr;
};

template <uint32_t kStride, class Cell>
HWY_INLINE bool has_stride(const Cell* row) {
  const Tag<Cell> d;
  alignas(64) static constexpr std::array<Cell, kLanes> kSteps = [] {
    std::array<Cell, kLanes> steps{};
    for (unsigned lane = 0; lane < kLanes; ++lane) steps[lane] = lane * kStride;
    return steps;
  }();
  const auto first = Set(d, row[0]);
  auto strays = Zero(d);
  HWY_UNROLL(8)
  for (size_t i = 0; i < kLanes; i += Lanes(d)) {
    const auto here = Load(d, row + i);
    strays = Or(strays, Xor(kStride == 0 ? here : Sub(here, Load(d, kSteps.data() + i)), first));
  }
  return AllTrue(d, Eq(strays, Zero(d)));
}

template <uint32_t kBytes, bool kFindPattern, class Cell>
HWY_INLINE Footprint survey_row(const Op& op, Context& context, const Cell* row, bool write,
                                uint32_t* offsets) {
  const Cell first = row[0] + static_cast<Cell>(op.offset);
  const Region region = find_region(context, op.access.space, first, write);
  const uint64_t position = first - region.start;
  if (position >= region.bytes || first % kBytes != 0) return {};
  if constexpr (kFindPattern) {
    if (row[1] == row[0] && row[kLanes - 1] == row[0] && has_stride<0>(row)) {
      if (!region.interleaved) return {Shape::kUniform, region.host + position};
      if (kBytes == 4) return {Shape::kConsecutive, region.host + local_offset(position, 0)};
    } else if (row[kLanes - 1] - row[0] == (kLanes - 1) * kBytes && !region.interleaved &&
               region.bytes - position >= kLanes * kBytes && has_stride<kBytes>(row)) {
      return {Shape::kConsecutive, region.host + position};
    }
  }
  if (region.interleaved) return {};

  // Offsets must fit 31 bits, so a huge region is cut down to the part around the first lane.
  constexpr uint64_t kReach = uint64_t{1} << 30;
  const uint64_t skipped = position > kReach ? position - kReach : 0;
  const auto last = static_cast<uint32_t>(std::min(region.bytes - skipped, 2 * kReach) - kBytes);
  const auto bias = static_cast<Cell>(op.offset - region.start - skipped);
  Cell high_bits = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const Cell offset = row[lane] + bias;
    offsets[lane] = static_cast<uint32_t>(offset);
    high_bits |= offset;
  }
  // Only an offset above `last` sets the top bit of either term.
  const Tag<uint32_t> d;
  auto strays = Zero(d);
  HWY_UNROLL(4)
  for (size_t i = 0; i < kLanes; i += Lanes(d)) {
    const auto offset = Load(d, offsets + i);
    strays = Or(strays, Or(offset, Sub(Set(d, last), offset)));
  }
  if constexpr (sizeof(Cell) == 8) {
    if (high_bits >> 32 != 0) return {};
  }
  if (!AllTrue(d, Eq(And(strays, Set(d, 0x8000'0000U | (kBytes - 1))), Zero(d)))) return {};
  return {Shape::kScattered, region.host + skipped};
}

// How a whole warp's accesses of kBytes each lie in host memory.
template <uint32_t kBytes, bool kFindPattern = true>
HWY_INLINE Footprint survey(const Op& op, Context& context, Slot base, bool write,
                            uint32_t* offsets) {
  if (op.mode.wide_address) {
    return survey_row<kBytes, kFindPattern>(op, context, context.row<uint64_t>(base), write,
                                            offsets);
  }
  return survey_row<kBytes, kFindPattern>(op, context, context.row<uint32_t>(base), write, offsets);
}

template <uint32_t kBytes, class Cell, class Visit>
HWY_INLINE LaneMask visit_row(const Op& op, Context& context, const Cell* row, LaneMask lanes,
                              bool write, Visit visit) {
  const auto offset = static_cast<Cell>(op.offset);
  Region region;
  for (; lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = std::countr_zero(lanes);
    const Cell address = row[lane] + offset;
    if (HWY_UNLIKELY(!region.covers(address))) {
      region = find_region(context, op.access.space, address, write);
      if (!region.covers(address)) break;
    }
    if (HWY_UNLIKELY(address % kBytes != 0) || !visit(region, address, lane)) break;
  }
  return lanes;
}

// Takes the lanes in order, until one has no direct pointer or `visit` declines it. That one and
// the rest become a request.
template <uint32_t kBytes, class Visit>
HWY_INLINE void visit_lanes(const Op& op, Context& context, LaneMask lanes, bool write,
                            Visit visit) {
  const Slot base = address_operand(op);
  const LaneMask rest =
      op.mode.wide_address
          ? visit_row<kBytes>(op, context, context.row<uint64_t>(base), lanes, write, visit)
          : visit_row<kBytes>(op, context, context.row<uint32_t>(base), lanes, write, visit);
  if (rest != 0) access_by_request(op, context, rest);
}

}  // namespace heddle::ptx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
