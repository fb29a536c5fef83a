// Handlers that work on whole rows. Highway includes this file once for each vector target.
#if defined(HEDDLE_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEDDLE_LANES_INL_H
#undef HEDDLE_LANES_INL_H
#else
#define HEDDLE_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <cstring>
#include <tuple>

#include "ptx_frontend/exec/context.h"

HWY_BEFORE_NAMESPACE();
namespace heddle::ptx::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Cell>
using Tag = hn::CappedTag<Cell, kLanes>;

template <class Cell>
HWY_INLINE void write_row(Cell* row, const Cell* values, LaneMask lanes) {
  const Tag<Cell> d;
  if (HWY_LIKELY(lanes == kAllLanes)) {
    HWY_UNROLL(8)
    for (size_t i = 0; i < kLanes; i += Lanes(d)) Store(Load(d, values + i), d, row + i);
    return;
  }
  const auto mask = Set(d, lanes);
  HWY_UNROLL(8)
  for (size_t i = 0; i < kLanes; i += Lanes(d)) {
    const auto active = TestBit(mask, Load(d, kLaneBits<Cell>.data() + i));
    Store(IfThenElse(active, Load(d, values + i), Load(d, row + i)), d, row + i);
  }
}

// Each cell is all ones or all zeros.
template <class Cell>
HWY_INLINE LaneMask to_predicate(const Cell* cells) {
  const Tag<Cell> d;
  LaneMask predicate = 0;
  HWY_UNROLL(8)
  for (size_t i = 0; i < kLanes; i += Lanes(d)) {
    uint8_t bytes[8] = {};
    StoreMaskBits(d, MaskFromVec(Load(d, cells + i)), bytes);
    LaneMask bits;
    std::memcpy(&bits, bytes, sizeof bits);
    predicate |= bits << i;
  }
  return predicate;
}

// The semantics of one lane, over all 32. The loop has a fixed length and no aliasing, and the
// compiler turns it into this target's vector instructions.
template <class Function>
struct Lanewise;

template <class Semantics, class Result, class... Sources>
struct Lanewise<Result(Semantics, Sources...)> {
  template <size_t... kIndex>
  static HWY_INLINE void apply(const Op& op, const Context& context, LaneMask lanes,
                               std::index_sequence<kIndex...> /*indices*/) {
    constexpr bool kToPredicate = std::is_same_v<Result, bool>;
    using First = std::tuple_element_t<0, std::tuple<Sources...>>;
    using Cell = CellOf<std::conditional_t<kToPredicate, First, Result>>;

    const std::tuple sources{SourceRow<Sources>(context, op.operands[1 + kIndex])...};
    alignas(64) Cell results[kLanes];
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const Result result = Semantics::apply(std::get<kIndex>(sources)[lane]...);
      if constexpr (kToPredicate) {
        results[lane] = result ? ~Cell{0} : 0;
      } else {
        results[lane] = to_cell(result);
      }
    }
    if constexpr (kToPredicate) {
      const LaneMask inversion = op.mode.invert ? kAllLanes : 0;
      context.set_predicate(op.operands[0], to_predicate(results) ^ inversion, lanes);
    } else {
      write_row(context.row<Cell>(op.operands[0]), results, lanes);
    }
  }

  static HWY_FLATTEN void run(const Op& op, Context& context, LaneMask lanes) {
    apply(op, context, lanes, std::index_sequence_for<Sources...>());
  }
};

}  // namespace heddle::ptx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
