#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "ptx_frontend/exec/warp.h"

namespace heddle::ptx {
namespace {

constexpr size_t kWordRow = row_bytes(Storage::kWord);

}  // namespace

void Warp::call(const Path& path) {
  const CallSite& site = code_.calls[path.op->target];
  if (!site.indirect) return push_frame(path, code_.functions[site.function]);

  const auto* const addresses = context_.row<uint64_t>(path.op->operands[0]);
  for (LaneMask rest = path.lanes; rest != 0;) {
    const unsigned first = std::countr_zero(rest);
    const auto callee = std::find_if(code_.functions.begin() + 1, code_.functions.end(),
                                     [&](const FunctionCode& function) {
                                       return function.address == addresses[first] &&
                                              function.parameter_words == site.arguments.size() &&
                                              function.result_words == site.results.size();
                                     });
    if (callee == code_.functions.end()) {
      throw LaneFault{FaultKind::kInvalidPc, first, addresses[first],
                      fmt::format("no function of this type is at {:#x}", addresses[first])};
    }
    LaneMask together = 0;
    for_each_lane(rest, [&](unsigned lane) {
      if (addresses[lane] == callee->address) together |= 1U << lane;
    });
    push_frame({path.op, path.frame, together}, *callee);
    rest &= ~together;
  }
}

void Warp::place_stack(Frame& frame, uint32_t start) const {
  frame.stack.variables = start;
  frame.stack.variables_end = start + frame.function->local_bytes;
  if (kernel_.recursive) frame.stack.tops.fill(frame.stack.variables_end);
}

void Warp::push_frame(const Path& path, const FunctionCode& function) {
  const Frame& caller = *path.frame;
  uint32_t top = caller.stack.variables_end;
  if (kernel_.recursive) {
    for_each_lane(path.lanes, [&](unsigned lane) { top = std::max(top, caller.stack.tops[lane]); });
  }
  const uint64_t local = align_up(top, function.local_alignment);
  if (local + function.local_bytes > context_.launch->stack_bytes) {
    throw LaneFault{
        FaultKind::kStackOverflow, static_cast<unsigned>(std::countr_zero(path.lanes)), 0,
        fmt::format("call {} deep to {} needs more than the thread's {} bytes of stack",
                    caller.depth + 1, demangled(function.name), context_.launch->stack_bytes)};
  }
  if (spare_frames_.empty()) {
    spare_frames_.push_back(frames_.emplace_back(std::make_unique<Frame>()).get());
  }
  Frame& frame = *spare_frames_.back();
  spare_frames_.pop_back();
  frame.function = &function;
  frame.caller = path.frame;
  frame.call = path.op;
  frame.depth = caller.depth + 1;
  place_stack(frame, static_cast<uint32_t>(local));
  frame.lanes = path.lanes;
  frame.registers.reserve(function.register_bytes);

  uint8_t* parameter = frame.registers.data();
  for (const Slot argument : code_.calls[path.op->target].arguments) {
    std::memcpy(parameter, context_.row<uint8_t>(argument), kWordRow);
    parameter += kWordRow;
  }
  park({&code_.ops[function.entry], &frame, path.lanes});
}

void Warp::return_to_caller(const Path& path) {
  Frame& frame = *path.frame;
  enter(*frame.caller);
  const auto* returned = reinterpret_cast<const uint32_t*>(
      frame.registers.data() + frame.function->parameter_words * kWordRow);
  for (const Slot result : code_.calls[frame.call->target].results) {
    auto* const row = context_.row<uint32_t>(result);
    for_each_lane(path.lanes, [&](unsigned lane) { row[lane] = returned[lane]; });
    returned += kLanes;
  }
  park({frame.call + 1, frame.caller, path.lanes});
  leave_frame(frame, path.lanes);
}

void Warp::leave_frame(Frame& frame, LaneMask lanes) {
  frame.lanes &= ~lanes;
  if (frame.lanes == 0) spare_frames_.push_back(&frame);
}

void Warp::end_lanes(const Path& path) {
  live_ &= ~path.lanes;
  for (Frame* frame = path.frame; frame != &root_; frame = frame->caller) {
    leave_frame(*frame, path.lanes);
  }
  if (!at_collective_.empty()) complete_collectives();
}

}  // namespace heddle::ptx
