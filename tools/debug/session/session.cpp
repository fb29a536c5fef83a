#include "tools/debug/session/session.h"

#include "tools/debug/session/frames.h"

namespace heddle::debug {
namespace {

// Beyond GDB's numbers.
constexpr uint32_t kGoalNumber = 1U << 31;

std::string is_thread_condition(const Coordinates& at) {
  Words terms;
  for (size_t i = 0; i < 3; ++i) {
    terms.push_back(fmt::format("blockIdx.{0} == {1} && threadIdx.{0} == {2}", "xyz"[i],
                                at[kBlock + i], at[kThread + i]));
  }
  return joined(terms, " && ");
}

}  // namespace

Session::Session(Output& output, Waiter& waiter, const Words& gdb_options, bool captures_output)
    : output_(output),
      waiter_(waiter),
      breakpoints_(debuggee_, output, [this] { configure(); }),
      debuggee_(gdb_options, captures_output, waiter,
                [this](const Record& record) { forward(record); }) {
  debuggee_.on_counts = std::bind_front(&Breakpoints::take_counts, &breakpoints_);
  if (!debuggee_.has_gdb()) output.write(make_record('=', "thread-group-added", {{"id", "i1"}}));
  poll();
}

void Session::forward(const Record& record) {
  if (record.kind == '=' && record.name.starts_with("breakpoint-")) {
    breakpoints_.follow(record);
  } else {
    output_.write(record);
  }
}

void Session::configure() {
  Settings settings = settings_.for_device();
  settings.breakpoints = breakpoints_.for_device();
  if (goal_) settings.breakpoints.push_back(*goal_);
  settings.break_on_launch = settings.break_on_launch || stops_at_launch_;
  debuggee_.configure(std::move(settings));
  tell_window();
}

void Session::load(const std::string& file) {
  Target chosen = target_;
  if (file.empty()) {
    chosen.kind = Target::kNone;
    chosen.path.clear();
  } else {
    chosen.choose(file);
  }
  kill();
  if (debuggee_.has_gdb()) {
    const std::string path = chosen.has_host_code() ? shell_quoted(chosen.path) : "";
    checked(debuggee_.ask(as_console_command("file " + path)));
  } else if (chosen.has_host_code()) {
    output_.warn(
        "GDB is not on PATH, so only device code can be debugged. Install the package gdb.");
  }
  target_ = chosen;
  breakpoints_.has_platform = target_.kind == Target::kPlatform;
  breakpoints_.index() = KernelIndex(target_.check_options());
  if (target_.kind == Target::kProgram) breakpoints_.index().add_file(target_.path);
}

void Session::set_cuda(const std::string& name, const std::string& value) {
  CudaSettings changed = settings_;
  changed.set(name, value);
  const std::string whole = CudaSettings::full_name(name);
  const std::string chosen = changed.get(whole);
  if (whole == "coalescing") {
    output_.say("Coalescing of the CUDA commands output is {}.", chosen);
  } else if (whole == "memcheck" && chosen != settings_.get(whole)) {
    std::string checks = target_.option("--check");
    if (chosen == "on") {
      checks += checks.empty() ? "memory" : ",memory";
    } else if (checks.ends_with("memory")) {
      checks.erase(checks.size() - std::min<size_t>(checks.size(), 7));
    }
    checks.empty() ? target_.drop_option("--check") : target_.set_option("--check=" + checks);
  } else if (CudaSettings::is_ignored(whole) && chosen != CudaSettings().get(whole)) {
    output_.warn(fmt::format("warning: cuda {} has no effect in Heddle.", whole));
  }
  settings_ = changed;
  configure();
}

Record Session::pass(const std::string& command) {
  const bool was_running = is_running();
  Record result = debuggee_.ask(command, true);
  show(result);
  if (!was_running && result.name == "running") {
    travel_ = {};
    debuggee_.resume(Motion::kContinue, {}, "");  // The device follows the host.
    note_running();
  }
  return result;
}

void Session::show(const Record& result) {
  for (const Record& stream : result.said) {
    // Whoever shows the error shows its message.
    if (stream.kind != '&' || !contains(result["msg"].text, stripped(stream.name)) ||
        result.name != "error") {
      output_.write(stream);
    }
  }
  debuggee_.forward_notices();
}

const std::string& Session::open_window(uint16_t port) {
  if (!window_) window_ = std::make_unique<Window>(*this, port);
  return window_->address();
}

void Session::tell_window() {
  if (window_) window_->changed();
}

void Session::run(bool stops_at_start) {
  kill();
  const bool has_main = debuggee_.has_gdb() && target_.has_host_code();
  breakpoints_.forget_run();
  flags_ = {};
  lacks_told_.clear();
  sources_.clear();
  announced_.reset();
  exit_status_.reset();
  travel_ = {};
  stops_at_launch_ = stops_at_start && !has_main;
  if (stops_at_start && has_main) {
    BreakpointRequest request = request_at("main");
    request.is_temporary = true;
    const uint32_t number = breakpoints_.insert(request);
    breakpoints_.announce("created", number);
  }
  configure();
  set_loading(has_main);
  debuggee_.start(target_);
  note_running();
}

// The program stops, unseen, when its libraries are loaded and none of their code has run.
void Session::set_loading(bool is_loading) {
  if (std::exchange(breakpoints_.is_loading, is_loading) != is_loading)
    debuggee_.ask(fmt::format("-gdb-set stop-on-solib-events {:d}", is_loading));
}

void Session::move(const Travel& travel, const std::string& host_command) {
  if (!debuggee_.is_alive()) throw Error("The program is not being run.");
  if (is_running()) throw Error("Cannot execute this command while the target is running.");
  const bool is_step = travel.motion != Motion::kContinue || travel.goal;
  if (is_step && !focus_.has_thread && debuggee_.is_plain())
    throw Error("The focus is not on a device thread, and this target has no host code to step.");

  travel_ = focus_.has_thread ? travel : Travel();
  if (focus_.has_thread && is_step) {
    const std::vector<Frame> frames = stack();
    const bool is_outermost = focus_.frame + 1 >= frames.size();
    if (travel.motion == Motion::kFinish && is_outermost)
      throw Error("\"finish\" not meaningful in the outermost frame.");
    origin_ = frames.at(focus_.frame).place;
    origin_depth_ = frames.size() - focus_.frame;
    if (const auto at = coordinates(); travel.goal && at) {
      goal_ = {kGoalNumber, *travel.goal, is_thread_condition(*at)};
      if (!is_outermost) travel_.motion = Motion::kFinish;
      configure();
    }
  }
  const Record result =
      debuggee_.resume(travel_.motion, focus_, focus_.has_thread ? "-exec-continue" : host_command);
  if (is_running()) note_running();
  show(result);
}

void Session::note_running() {
  if (focus_.has_thread) announced_ = focus_.thread;
  focus_ = {};
  snapshot_.reset();
  fault_.reset();
  status_ = {State::kRunning};
  output_.write(make_record('*', "running", {{"thread-id", "all"}}));
  tell_window();
}

void Session::kill() {
  if (!debuggee_.is_alive()) return;
  debuggee_.kill();
  focus_ = {};
  snapshot_.reset();
  goal_.reset();
  status_ = {State::kExited, "The program was killed."};
  tell_window();
}

void Session::wait(int input) {
  if (is_running() && waiter_.take_interrupt()) debuggee_.interrupt();
  if (poll()) return;
  const int requests = window_ ? window_->descriptor() : -1;
  debuggee_.wait({input, requests});
  if (is_readable(requests)) window_->serve();
}

bool Session::poll() {
  std::optional<Halt> halt = debuggee_.poll();
  if (!halt) return false;
  snapshot_.reset();
  try {
    if (!halt->event) {
      report_host(std::move(halt->record));
    } else if (!travels_on(*halt->event)) {
      report_device(*halt->event);
    }
  } catch (const Error& error) {
    // The process may have been killed just now. The stop still has to be told.
    output_.warn(error.what());
    debuggee_.hold_host();
    focus_ = {};
    finish_stop(make_record('*', "stopped", {{"thread-id", "1"}, {"stopped-threads", "all"}}), "",
                {});
  }
  if (!is_running()) debuggee_.forward_notices();
  return true;
}

void Session::control(Control control) {
  switch (control) {
    case Control::kRun:
      return run(false);
    case Control::kContinue:
      return move({}, "-exec-continue");
    case Control::kStep:
      return move({Motion::kStep}, as_console_command("step &"));
    case Control::kNext:
      return move({Motion::kNext}, as_console_command("next &"));
    case Control::kFinish:
      return move({Motion::kFinish}, as_console_command("finish &"));
    case Control::kInterrupt:
      return debuggee_.interrupt();
  }
}

}  // namespace heddle::debug
