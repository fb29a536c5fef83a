#include "ptx_frontend/exec/touches.h"

#include "ptx_frontend/exec/async_copy.h"
#include "ptx_frontend/exec/region.h"

namespace heddle::ptx {
namespace {

constexpr unsigned kMatrixRows = 8;

void fill(Touch& touch, const Context& context, Slot base, bool is_wide, int64_t offset) {
  const uint64_t start = generic_start(touch.access.space, *context.launch);
  if (is_wide) {
    const uint64_t* const row = context.row<uint64_t>(base);
    for (unsigned lane = 0; lane < kLanes; ++lane) touch.addresses[lane] = row[lane] + offset;
    return;
  }
  const uint32_t* const row = context.row<uint32_t>(base);
  const auto added = static_cast<uint32_t>(offset);
  for (unsigned lane = 0; lane < kLanes; ++lane)
    touch.addresses[lane] = start + static_cast<uint32_t>(row[lane] + added);
}

std::span<const Touch> find_copy(const Op& op, const Context& context, LaneMask lanes,
                                 Touches& room) {
  Touch& from = room[0];
  Touch& to = room[1];
  from.access = {.space = Space::kGlobal, .bytes = op.access.bytes};
  from.lanes = 0;
  from.sizes = context.row<uint32_t>(op.operands[kCopySize]);
  for_each_lane(lanes,
                [&](unsigned lane) { from.lanes |= LaneMask{from.sizes[lane] != 0} << lane; });
  fill(from, context, op.operands[kCopyFrom], true, op.offset);
  to.access = {.kind = AccessKind::kStore, .space = Space::kShared, .bytes = op.access.bytes};
  to.lanes = lanes;
  to.sizes = nullptr;
  fill(to, context, op.operands[kCopyTo], false, 0);
  return room;
}

}  // namespace

uint64_t generic_start(Space space, const Launch& launch) {
  switch (space) {
    case Space::kShared:
      return kSharedWindow;
    case Space::kLocal:
      return kLocalWindow;
    case Space::kConst:
      return launch.data_address;
    case Space::kParam:
      return launch.parameter_address;
    default:
      return 0;
  }
}

bool touches_memory(const StepInfo& step) {
  return step.kind == StepKind::kAccess || step.kind == StepKind::kCopy ||
         step.kind == StepKind::kArriveAfterCopies;
}

std::span<const Touch> find_touches(const Op& op, const StepInfo& step, const Context& context,
                                    LaneMask lanes, Touches& room) {
  if (!touches_memory(step)) return {};
  if (step.kind == StepKind::kCopy) return find_copy(op, context, lanes, room);
  Touch& touch = room[0];
  touch.access = op.access;
  touch.lanes = lanes;
  touch.sizes = nullptr;
  if (step.by_rows) touch.lanes &= kAllLanes >> (kLanes - kMatrixRows * op.access.elements);
  fill(touch, context, address_operand(op), op.mode.wide_address, op.offset);
  return {&touch, 1};
}

}  // namespace heddle::ptx
