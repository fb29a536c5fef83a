#include "sc_models/debugger/step.h"

#include <algorithm>

#include "sc_models/debugger/thread_view.h"

namespace heddle::debug {

Step::Step(Motion motion, const RunningKernel& kernel, const Focus& focus)
    : motion_(motion), kernel_(kernel), thread_(focus.thread) {
  const ThreadPath where = kernel.find(thread_);
  const bool has_started = where.warp != nullptr;
  const uint32_t position = has_started ? kernel.position_of(where.path.op) : 0;
  origin_ = levels_of(where.path);
  const bool leaves_inner_frames = motion == Motion::kNext || motion == Motion::kFinish;
  const size_t inner = kernel.hidden_scopes(position) + (leaves_inner_frames ? focus.frame : 0);
  if (inner >= origin_.size()) throw Error("The thread has no such frame.");
  origin_.resize(origin_.size() - inner);
  if (motion == Motion::kFinish && origin_.size() == 1)
    throw Error("\"finish\" not meaningful in the outermost frame.");
  // The line that follows a prologue may be the same.
  if (focus.frame == 0 && kernel.symbols.is_prologue(position)) origin_.back().line = 0;
  call_depth_ = has_started ? where.path.frame->depth : 0;
  is_still_at_start_ =
      !has_started ||
      (!where.is_blocked && (where.warp->announced() >> thread_.thread % ptx::kLanes & 1) == 0);
}

std::vector<Scope> Step::levels_of(const ptx::Warp::Path& path) const {
  std::vector<Scope> levels =
      kernel_.symbols.scopes(path.op != nullptr ? kernel_.position_of(path.op) : 0);
  for (const auto* frame = path.frame; frame != nullptr && frame->caller != nullptr;
       frame = frame->caller) {
    const std::vector<Scope>& outer = kernel_.symbols.scopes(kernel_.position_of(frame->call));
    levels.insert(levels.end(), outer.begin(), outer.end());
  }
  std::ranges::reverse(levels);
  return levels;
}

bool Step::moves(const RunningKernel& kernel, const ptx::Warp& warp, ptx::LaneMask lanes) const {
  const unsigned lane = thread_.thread % ptx::kLanes;
  return (lanes >> lane & 1) != 0 && kernel.thread_at(warp, lane) == thread_;
}

bool Step::holds(const RunningKernel& kernel, const ptx::Warp& warp) const {
  if (!is_alone_ || moves(kernel, warp, ptx::kAllLanes)) return false;
  if (&kernel != &kernel_ || warp.context().placement->block != thread_.block) return true;
  const ptx::RunningBlock& block = *kernel.residents().at(thread_.block).block;
  return !block.warps()[thread_.thread / ptx::kLanes]->is_at_barrier();
}

bool Step::before(const ptx::Op& op) {
  if (op.flow == ptx::Flow::kExit) {
    has_thread_ended_ = true;
    let_all_run();
  }
  if (op.flow == ptx::Flow::kReturn && motion_ == Motion::kFinish) {
    GlobalMemory global(kernel_.gpu.access);
    const ThreadPath where = kernel_.find(thread_);
    const size_t inlined = kernel_.symbols.scopes(kernel_.position_of(&op)).size() - 1;
    if (levels_of(where.path).size() - inlined == origin_.size()) {
      ThreadView view(kernel_, thread_, where, global);
      try {
        if (const auto value = returned_value(view, kernel_.symbols)) returned_ = value->text;
      } catch (const Error& error) {
        returned_ = std::string("<error: ").append(error.what()).append(">");
      }
    }
  }
  return op.flow == ptx::Flow::kExit || op.flow == ptx::Flow::kBarrier;
}

// How many levels the user sees at the stop, if there is one.
std::optional<size_t> Step::find_end(const ptx::Warp::Path& path) const {
  const uint32_t position = kernel_.position_of(path.op);
  const std::vector<Scope> levels = levels_of(path);
  const size_t seen = levels.size() - kernel_.hidden_scopes(position);
  const auto if_so = [](bool ends, size_t count) {
    return ends ? std::optional(count) : std::nullopt;
  };
  const bool starts = kernel_.symbols.starts_instruction(position);
  if (motion_ == Motion::kStepInstruction) return if_so(starts, seen);
  if (motion_ == Motion::kNextInstruction)
    return if_so(starts && path.frame->depth <= call_depth_, seen);

  const size_t depth = origin_.size();
  const size_t common =
      std::ranges::mismatch(origin_, levels, {}, &Scope::id, &Scope::id).in1 - origin_.begin();
  const auto is_line = [](const Scope& scope) { return scope.line != 0 && !scope.is_library; };
  if (motion_ == Motion::kFinish)
    return if_so(common < depth && starts, std::max<size_t>(common, 1));
  if (!starts || kernel_.symbols.is_prologue(position)) return std::nullopt;
  if (common < depth) return if_so(is_line(levels[common - 1]), common);

  const Scope& here = levels[depth - 1];
  if (here.line != 0 && (here.line != origin_.back().line || here.file != origin_.back().file))
    return depth;
  return if_so(motion_ == Motion::kStep && seen > depth && is_line(levels[seen - 1]), seen);
}

std::optional<Event> Step::reach(RunningKernel& kernel) {
  const ptx::Warp::Path path = kernel.find(thread_).path;
  const std::optional<size_t> seen = find_end(path);
  if (!seen) return std::nullopt;
  const uint32_t position = kernel.position_of(path.op);
  const size_t inlined = kernel.symbols.scopes(position).size() - 1;
  kernel.hide_scopes(position, std::min(levels_of(path).size() - *seen, inlined));
  return Event{.kind = motion_ == Motion::kFinish ? Event::kFinished : Event::kStepped,
               .focus = {true, thread_},
               .new_value = returned_};
}

}  // namespace heddle::debug
