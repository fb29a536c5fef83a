#include <algorithm>

#include "sc_models/debugger/core.h"
#include "sc_models/debugger/faults.h"

namespace heddle::debug {

Core::Hooks::Hooks(Core& core, uint64_t number, DebuggedGpu& gpu, const KernelEvent& event,
                   KnownCode& code)
    : kernel(number, gpu, event.grid, *code.symbols, event.statistics.mode == Mode::kCycleLevel),
      launch(event.statistics.launch),
      core_(core),
      code_(code) {
  if (core.settings_.break_on_launch) launch_stop_ = code.symbols->first_statement();
  ptx::Watching& watching = kernel.grid.state().watching;
  watching.add(*this, kernel.code());
  watching.gate = this;
}

// A stalled kernel's grid outlives its end.
Core::Hooks::~Hooks() {
  ptx::Watching& watching = kernel.grid.state().watching;
  std::erase(watching.watchers, this);
  std::ranges::fill(watching.wanted_by, 0);
  watching.gate = nullptr;
}

bool Core::Hooks::wants(uint32_t position) const {
  const ptx::Flow flow = kernel.code().ops[position].flow;
  return flow == ptx::Flow::kBarrier || flow == ptx::Flow::kReturn || flow == ptx::Flow::kExit ||
         ptx::touches_memory(kernel.code().steps[position]);
}

void Core::Hooks::before(ptx::Warp& warp, const ptx::Op& op, ptx::LaneMask lanes) {
  std::optional<Step>& step = core_.step_;
  if (step && step->moves(kernel, warp, lanes) && step->before(op)) core_.release_held_warps();
  if (!kernel.is_timed && core_.watchpoints_.empty()) return;
  const ptx::StepInfo& info = kernel.code().steps[kernel.position_of(&op)];
  if (!ptx::touches_memory(info)) return;
  ptx::Touches room;
  const std::span<const ptx::Touch> touches =
      ptx::find_touches(op, info, warp.context(), lanes, room);
  if (kernel.is_timed) {
    if (const std::optional<ptx::LaneFault> fault = foresee_fault(kernel, touches))
      faulted(warp, op, *fault);
  }
  core_.watchpoints_.note(kernel, warp, touches);
}

void Core::Hooks::block_retired(ptx::RunningBlock& block) {
  const uint64_t number = block.placement().block;
  kernel.end_block(number);
  core_.end_watchpoints(kernel.number, number);
}

// At cycle level other warps run on until the dispatcher hears of it, but the kernel is over.
void Core::Hooks::faulted(const ptx::Warp& warp, const ptx::Op& op, const ptx::LaneFault& cause) {
  if (std::exchange(has_faulted_, true)) return;
  core_.stop_in_own_frame(fault_event(kernel, warp, op, cause));
  core_.step_.reset();
}

void Core::Hooks::reached(ptx::Warp& warp, uint32_t position, ptx::LaneMask lanes) {
  const bool is_plain = !core_.has_requests_ && !core_.wants_interrupt_ && !core_.step_ &&
                        core_.watchpoints_.empty() && !code_.sites->has_any(position) &&
                        position != launch_stop_;
  if (is_plain || has_faulted_) return;
  core_.take_requests();
  const ThreadId first = kernel.thread_at(warp, std::countr_zero(lanes));
  while (std::optional<Event> event = core_.watchpoints_.judge(kernel, first)) {
    core_.stop(*event);
    core_.take_requests();
    if (core_.step_ && core_.step_->moves(kernel, warp, lanes)) return;  // It starts here.
  }
  if (std::optional<Event> event = find_stop(warp, position, lanes)) core_.stop(*event);
  core_.take_requests();
}

std::optional<Event> Core::Hooks::find_stop(ptx::Warp& warp, uint32_t position,
                                            ptx::LaneMask lanes) {
  const Focus first = {true, kernel.thread_at(warp, std::countr_zero(lanes))};
  const bool is_at_line =
      kernel.symbols.starts_instruction(position) && !kernel.symbols.is_prologue(position);
  std::optional<Step>& step = core_.step_;
  const bool is_stepping = step && !step->has_thread_ended();
  const bool has_its_thread = is_stepping && step->moves(kernel, warp, lanes);
  if (has_its_thread && !step->has_moved()) return std::nullopt;
  if (code_.sites->has_any(position)) {
    const unsigned lane = has_its_thread ? step->thread().thread % ptx::kLanes : 0;
    std::optional<Event> event = code_.sites->test(kernel, warp, position, lanes, lane);
    // Another warp runs only to let the step go on, and must not take the focus from it.
    if (event && is_stepping && !step->moves(kernel, warp, ptx::kAllLanes)) {
      for (const uint32_t number : event->breakpoints) ++step->passed_breakpoints[number];
    } else if (event) {
      launch_stop_.reset();
      return event;
    }
  }
  if (position == launch_stop_ && !is_stepping) {
    launch_stop_.reset();
    return Event{Event::kLaunch, first};
  }
  if (std::optional<Event> event = has_its_thread ? step->reach(kernel) : std::nullopt)
    return event;
  if (step && !is_stepping && is_at_line && &step->kernel() == &kernel)
    return Event{Event::kThreadEnded, first};
  if (core_.wants_interrupt_) return Event{Event::kInterrupted, first};
  return std::nullopt;
}

ptx::LaneMask Core::Hooks::held_lanes(const ptx::Warp& warp) const {
  if (has_faulted_ || (!core_.step_ && core_.frozen_.empty())) return 0;
  if (core_.step_ && core_.step_->holds(kernel, warp)) return ptx::kAllLanes;
  const ptx::Context& context = warp.context();
  return core_.frozen_.lanes_of(kernel.number, context.placement->block)[context.warp_index];
}

}  // namespace heddle::debug
