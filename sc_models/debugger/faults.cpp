#include "sc_models/debugger/faults.h"

#include <fmt/core.h>

#include "ptx_frontend/exec/fault_text.h"

namespace heddle::debug {
namespace {

using ptx::FaultKind;

struct Exception {
  uint32_t number;
  const char* name;
};

bool is_in_a_window(uint64_t address) {
  return ptx::space_of_generic(address) != ptx::Space::kGlobal;
}

Exception exception_for(const ptx::LaneFault& cause, bool is_global) {
  switch (cause.kind) {
    case FaultKind::kIllegalAddress:
      return is_global ? Exception{14, "Warp Illegal Address"}
                       : Exception{5, "Warp Out of range Address"};
    case FaultKind::kMisalignedAddress:
      return {6, "Warp Misaligned Address"};
    case FaultKind::kInvalidAddressSpace:
      return {7, "Warp Invalid Address Space"};
    case FaultKind::kBusError:
      return {10, "Device Illegal Address"};
    case FaultKind::kAssert:
      return {12, "Warp Assert"};
    case FaultKind::kStackOverflow:
      return {35, "Warp User Stack Overflow"};
    case FaultKind::kDeadlock:
      return {31, "Warp Barrier Arrival Mismatch"};
    case FaultKind::kInvalidPc:
      return {8, "Warp Invalid PC"};
    case FaultKind::kTrap:
    case FaultKind::kIllegalInstruction:
      break;
  }
  return {4, "Warp Illegal Instruction"};
}

}  // namespace

Event fault_event(const RunningKernel& kernel, const ptx::Warp& warp, const ptx::Op& op,
                  const ptx::LaneFault& cause) {
  const uint32_t position = kernel.position_of(&op);
  const bool is_at_it = warp.paths().active.op == &op || cause.kind == FaultKind::kDeadlock;
  const ptx::StepInfo& step = kernel.code().steps[position];
  bool is_global = true;
  if (is_at_it && cause.kind == FaultKind::kIllegalAddress && ptx::touches_memory(step)) {
    ptx::Touches room;
    for (const ptx::Touch& touch :
         ptx::find_touches(op, step, warp.context(), 1U << cause.lane, room))
      is_global = is_global && !is_in_a_window(touch.addresses[cause.lane]);
  }
  const Exception exception = exception_for(cause, is_global);
  Event event = {
      .kind = Event::kFault,
      .focus = {(warp.live() >> cause.lane & 1) != 0, kernel.thread_at(warp, cause.lane)},
      .text = fmt::format("Cause: {}.", cause.cause),
      .exception = exception.number,
      .exception_name = exception.name};
  if (!is_at_it) {
    const Place place = kernel.symbols.place(position, kernel.hidden_scopes(position));
    event.text += fmt::format(" That was at {}:{}, in {}, which has gone on since.", place.file,
                              place.line, ptx::describe_thread(warp.context(), cause.lane));
  }
  return event;
}

std::optional<ptx::LaneFault> foresee_fault(const RunningKernel& kernel,
                                            std::span<const ptx::Touch> touches) {
  DebugAccess::Mapping mapping;
  for (const ptx::Touch& touch : touches) {
    const ptx::Space space = touch.access.space;
    if (space != ptx::Space::kGlobal && space != ptx::Space::kGeneric) continue;
    for (ptx::LaneMask rest = touch.lanes; rest != 0; rest &= rest - 1) {
      const unsigned lane = std::countr_zero(rest);
      const uint64_t address = touch.addresses[lane];
      if (address % touch.access.bytes != 0) return std::nullopt;  // The executor refuses that.
      if (is_in_a_window(address) || touch.bytes_of(lane) == 0) continue;
      if (address - mapping.start >= mapping.bytes)
        mapping = kernel.gpu.access.find_mapping(address);
      if (!mapping.is_known) return std::nullopt;
      if (mapping.bytes != 0 && (mapping.writable || touch.access.kind == ptx::AccessKind::kLoad))
        continue;
      ptx::Access access = touch.access;
      access.space = ptx::Space::kGlobal;
      return ptx::access_fault(FaultKind::kIllegalAddress, access, lane, address,
                               mapping.bytes == 0 ? "is not mapped" : "is read-only");
    }
  }
  return std::nullopt;
}

}  // namespace heddle::debug
