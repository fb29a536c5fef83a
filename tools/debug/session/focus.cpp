// The focus, and what can be seen from it.
#include "tools/debug/session/frames.h"
#include "tools/debug/session/session.h"

namespace heddle::debug {

Device& Session::stopped_device() {
  if (is_running()) throw Error("Cannot execute this command while the target is running.");
  if (device() == nullptr) throw Error("No CUDA device is in use.");
  return *device();
}

const Snapshot& Session::snapshot() {
  static const Snapshot kEmpty;
  if (device() == nullptr) return kEmpty;
  if (!snapshot_) snapshot_ = device()->snapshot();
  return *snapshot_;
}

std::vector<Frame> Session::stack() {
  return focus_.has_thread ? stopped_device().stack(focus_.thread) : std::vector<Frame>();
}

std::optional<Coordinates> Session::coordinates() {
  return focus_.has_thread ? locate(snapshot(), focus_.thread) : std::nullopt;
}

std::string Session::frame_line(const std::vector<Frame>& frames, size_t level, bool has_number) {
  const Frame& frame = frames.at(level);
  std::string text = has_number ? fmt::format("#{:<2} ", level) : "";
  if (level > 0 && !frames[level - 1].is_inlined) text += address_text(frame.place.pc) + " in ";
  const bool is_kernel = level + 1 == frames.size();
  return text +
         frame_text(frame, is_kernel ? find_kernel(snapshot(), focus_.thread.kernel) : nullptr) +
         '\n';
}

std::string Session::focus_line() {
  announced_ = focus_.thread;
  return fmt::format("[Switching focus to CUDA {}]\n",
                     coordinates_text(coordinates().value_or(Coordinates())));
}

bool Session::switch_to(const std::string& filter) {
  const ThreadId thread = choose_thread(snapshot(), Filter(filter), coordinates());
  if (focus_.has_thread && focus_.thread == thread) return false;
  switch_focus({true, thread});
  return true;
}

void Session::switch_focus(const Focus& focus) {
  if (!focus.has_thread) return focus_host();
  if (!locate(snapshot(), focus.thread))
    throw Error("Invalid coordinates requested. CUDA focus unchanged.");
  const std::vector<Frame> frames = stopped_device().stack(focus.thread);
  if (focus.frame >= frames.size()) fail("No frame at level {}.", focus.frame);
  const bool has_moved = !focus_.has_thread || focus_.thread != focus.thread;
  focus_ = focus;
  current_place = frames[focus.frame].place;
  if (has_moved) output_.print(focus_line() + source_line(frames[focus.frame].place));
  tell_window();
}

void Session::select_frame(uint32_t level) { switch_focus({true, focus_.thread, level}); }

void Session::focus_host() {
  focus_ = {};
  announced_.reset();
  current_place.reset();
  tell_window();
}

void Session::freeze(const std::vector<ThreadRange>& threads, bool frozen) {
  stopped_device().freeze(threads, frozen);
  snapshot_.reset();
  tell_window();
}

Table Session::table(const std::string& name, const std::string& filter) {
  if (is_running()) throw Error("Cannot execute this command while the target is running.");
  TableRequest request = {snapshot(), coordinates(), settings_.get("coalescing") == "on"};
  if (fault_ && fault_->focus.has_thread) {
    request.faulted = locate(snapshot(), fault_->focus.thread);
    request.exception = fault_->exception_name;
  }
  return make_table(name, filter, request);
}

}  // namespace heddle::debug
