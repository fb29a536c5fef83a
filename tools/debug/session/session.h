// One debugging session, which the console, MI and the window share. All calls come from one
// thread, and most may throw Error.
#pragma once

#include <set>

#include "tools/debug/session/breakpoints.h"
#include "tools/debug/session/cuda_settings.h"
#include "tools/debug/session/tables.h"
#include "tools/debug/window/window.h"

namespace heddle::debug {

// How far the device is to go.
struct Travel {
  Motion motion = Motion::kContinue;
  uint64_t count = 1;
  bool leaves_loop = false;      // Steps go on until a later line or an outer frame.
  std::optional<Location> goal;  // The focused thread also stops here.
};

class Session final : public WindowSession {
 public:
  Session(Output& output, Waiter& waiter, const Words& gdb_options, bool captures_output);

  Output& output() { return output_; }
  Waiter& waiter() { return waiter_; }
  Debuggee& debuggee() { return debuggee_; }
  Breakpoints& breakpoints() { return breakpoints_; }
  Target& target() { return target_; }
  const CudaSettings& settings() const { return settings_; }
  // Called after a stop's text and before its record, with the breakpoints that were hit.
  std::function<void(const std::vector<uint32_t>&)> on_stop;
  // These two put a value in the history, and do what `printf` does.
  std::function<uint64_t(const Value&)> remember;
  std::function<void(const std::string&)> print_message;
  // GDB has put a returned value in the history, under that number.
  std::function<void(uint64_t)> note_host_value;

  void load(const std::string& file);
  void set_cuda(const std::string& name, const std::string& value);
  // The user's own command, whose text is shown. Returns GDB's result, which may be an error.
  Record pass(const std::string& command);
  // Shows what GDB has said with a result, and what else it has sent.
  void show(const Record& result);
  const std::string& open_window(uint16_t port);

  // None of these waits for the next stop.
  void run(bool stops_at_start);
  // With the focus on the host, `host_command` does it instead.
  void move(const Travel& travel, const std::string& host_command);
  void kill();
  // Deals with one thing that happens. Returns sooner if `input` is readable.
  void wait(int input = -1);
  bool is_running() const { return debuggee_.is_running(); }
  // Of the last run, as a shell would give it.
  std::optional<int> exit_status() const { return exit_status_; }

  Device& stopped_device();
  // Empty without a device.
  const Snapshot& snapshot();
  // Of the focus.
  std::vector<Frame> stack();
  std::optional<Coordinates> coordinates();
  // "#1  name (a=1) at k.cu:4\n"
  std::string frame_line(const std::vector<Frame>& frames, size_t level, bool has_number);
  // Returns whether the focus has moved. `filter` is as in `cuda block 1`.
  bool switch_to(const std::string& filter);
  void select_frame(uint32_t level);
  void focus_host();
  void restore_focus(const Focus& focus) { focus_ = focus; }
  Table table(const std::string& name, const std::string& filter);

  // For a location as `break` takes it.
  BreakpointRequest request_at(const std::string& text);
  bool may_be_on_device(const BreakpointRequest& request);
  std::vector<uint32_t> breakpoints_at(const Location& location);
  // Throws Error if the file cannot be had.
  const Words& source(const std::string& file);
  // "4\ttext\n"
  std::string source_line(const Place& place);
  // The place that `list` and `break LINE` start from, unless that is GDB's to say.
  std::optional<Place> current_place;
  Words source_folders;
  bool allows_pending = true;

  Status status() override { return status_; }
  Device* device() override { return debuggee_.device(); }
  Focus focus() override { return focus_; }
  void switch_focus(const Focus& focus) override;
  ThreadSet& flags() override { return flags_; }
  void freeze(const std::vector<ThreadRange>& threads, bool frozen) override;
  std::vector<Mark> marks() override;
  void toggle_breakpoint(const std::string& file, uint32_t line) override;
  void control(Control control) override;
  void tell_window();

 private:
  struct Stop;

  void forward(const Record& record);
  void configure();
  void set_loading(bool is_loading);
  void note_running();
  bool poll();
  bool travels_on(const Event& event);
  bool only_prints(const std::vector<uint32_t>& hits);
  void report_host(Record stop);
  void report_device(const Event& event);
  void explain(const Event& event, const std::vector<Frame>& frames, Stop& stop);
  void explain_hit(const Event& event, Stop& stop);
  void finish_stop(Record record, const std::string& text, const std::vector<uint32_t>& hits);
  std::string focus_line();

  Output& output_;
  Waiter& waiter_;
  Target target_;
  CudaSettings settings_;
  Breakpoints breakpoints_;
  Debuggee debuggee_;
  Status status_;
  std::optional<int> exit_status_;

  Focus focus_;
  std::optional<ThreadId> announced_;  // The thread that the user last saw in focus.
  std::optional<Snapshot> snapshot_;
  std::optional<Event> fault_;
  ThreadSet flags_;
  std::set<std::string> lacks_told_;
  std::map<std::string, Words> sources_;

  Travel travel_;
  std::optional<Breakpoint> goal_;
  Place origin_;             // Where the last step began,
  size_t origin_depth_ = 0;  // and in how many frames.
  bool stops_at_launch_ = false;

  std::unique_ptr<Window> window_;
};

}  // namespace heddle::debug
