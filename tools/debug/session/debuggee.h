// The debugged process as one thing that runs or is stopped, though GDB controls its host code and
// the core its kernels.
#pragma once

#include <future>

#include "tools/debug/session/guarded_device.h"
#include "tools/debug/session/host.h"
#include "tools/debug/session/target.h"

namespace heddle::debug {

// A stop of the device, or else a *stopped record for the host.
struct Halt {
  std::optional<Event> event;
  Record record;
};

class Debuggee {
 public:
  // GDB may be missing. `forward` gets text and notices, and may call configure() alone.
  Debuggee(const Words& gdb_options, bool captures_output, Waiter& waiter,
           std::function<void(const Record&)> forward);
  ~Debuggee();

  // Gets the hits at the ends of kernels.
  std::function<void(const std::vector<BreakpointState>&)> on_counts;

  bool has_gdb() const { return gdb_.has_value(); }
  bool is_alive() const { return is_alive_; }
  bool is_running() const { return is_running_; }
  // It is alive, and not under GDB.
  bool is_plain() const { return child_.has_value(); }
  int process() const;

  // Gives an error result without GDB.
  Record ask(const std::string& command, bool is_users = false);
  // For a command that needs no thread, and so saves halting the server thread.
  Record ask_aside(const std::string& command);
  // Null unless it is stopped and has GPUs.
  Device* device();
  // The core gets them when it next matters.
  void configure(Settings settings);

  void start(const Target& target);
  // The host goes on by `host_command`, whose result comes back.
  Record resume(Motion motion, const Focus& focus, const std::string& host_command);
  void interrupt();
  void kill();

  // After a stop of the device the host runs on, until hold_host() or resume().
  std::optional<Halt> poll();
  void hold_host();
  // Those that GDB has sent ahead of any stop.
  void forward_notices();
  // Until poll() may have something, or one of the others is readable.
  void wait(std::vector<int> others);

 private:
  using Clock = std::chrono::steady_clock;

  void call(const GuardedDevice::Request& request);
  void serve_core();
  void connect();
  void read_events();
  void read_output();
  void interrupt_host();
  void withdraw_interrupt();
  std::optional<Halt> take_halt();
  Halt end(Record stop);
  void disconnect();

  Waiter& waiter_;
  std::function<void(const Record&)> forward_;
  Descriptor nothing_;
  Pipe output_;
  Streams streams_;
  std::optional<Listener> listener_;
  std::future<std::unique_ptr<RemoteDevice>> greeting_;
  std::unique_ptr<RemoteDevice> core_;
  std::optional<Gdb> gdb_;
  std::optional<Host> host_;
  std::optional<Child> child_;
  GuardedDevice device_;

  Settings settings_;
  bool has_new_settings_ = false;
  std::deque<Event> events_;
  bool is_alive_ = false;
  bool is_running_ = false;
  bool device_needs_resume_ = false;  // It is stopped, or in a step that may have to be called off.
  bool is_paused_ = false;            // A plain child, by SIGSTOP.
  bool has_new_pause_ = false;
  bool is_interrupting_ = false;
  std::optional<Clock::time_point> host_interrupt_at_;
};

}  // namespace heddle::debug
