// The GPU Threads window: a web page, served on the loopback interface.
#pragma once

#include <memory>

#include "sc_models/debugger/device.h"

namespace heddle::debug {

// What the window asks of the debugging session, always from within Window::serve(). Every call may
// throw Error, which the page shows.
class WindowSession {
 public:
  enum class State : uint8_t { kNotStarted, kRunning, kStopped, kExited };
  enum class Control : uint8_t { kRun, kContinue, kStep, kNext, kFinish, kInterrupt };

  struct Status {
    State state = State::kNotStarted;
    std::string text;  // Why it has stopped, or how it has ended.
    Place host_place;  // Of a stop in host code, with the file's full path. Else empty.
  };

  // One for each place of a breakpoint, or for its file and line as typed while it is pending.
  struct Mark {
    std::string file;
    uint32_t line = 0;
    bool enabled = true;
  };

  virtual ~WindowSession() = default;

  virtual Status status() = 0;
  // Null unless the program is stopped and has a GPU to ask.
  virtual Device* device() = 0;
  // Without a thread while it is on the host.
  virtual Focus focus() = 0;
  // Also selects a frame. Throws for a thread that is absent or complete.
  virtual void switch_focus(const Focus& focus) = 0;

  // The console's too. The session empties it when a new run starts.
  virtual ThreadSet& flags() = 0;
  virtual void freeze(const std::vector<ThreadRange>& threads, bool frozen) = 0;

  virtual std::vector<Mark> marks() = 0;
  // Deletes the breakpoints that have a mark at that line, or sets one if there is none.
  virtual void toggle_breakpoint(const std::string& file, uint32_t line) = 0;
  // As the console's command of that name, but returns without waiting for the next stop.
  virtual void control(Control control) = 0;
};

// All calls are for the session's thread.
class Window {
 public:
  // Listens on that port, or on a free one if it is 0. Throws Error.
  Window(WindowSession& session, uint16_t port);
  ~Window();

  // For the user to open. It holds the token.
  const std::string& address() const;

  // Is readable while requests wait for serve().
  int descriptor() const;
  void serve();

  // Has the pages ask again. It is cheap, and calls nothing of the session, so call it after every
  // stop, resume, exit, switch of focus, freeze, flag, assignment and change of breakpoints.
  void changed();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle::debug
