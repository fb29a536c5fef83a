// A front end's side of the socket to a core.
#pragma once

#include <memory>
#include <optional>

#include "sc_models/debugger/device.h"

namespace heddle::debug {

// A process that has it in its environment connects when it builds its GPUs.
constexpr const char* kAddressVariable = "HEDDLE_DEBUGGER";

// Calls block until they are answered, and throw Error if the process has gone. A thread of the
// core's own answers them, so under GDB that thread must be running. The simulation starts at the
// first resume(). If this is destroyed, the process kills itself.
class RemoteDevice : public Device {
 public:
  // Readable when an event has come, or the process has gone.
  virtual int descriptor() const = 0;
  // Never blocks. Call it until it is empty after every other call too, since those read ahead.
  virtual std::optional<Event> take_event() = 0;
  virtual bool is_gone() const = 0;

  virtual int process() const = 0;
  // The kernel's number (LWP) for the thread that answers.
  virtual int server_thread() const = 0;
  // Has that thread raise SIGTRAP, so that GDB stops the process. It returns at once.
  virtual void trap() = 0;
};

// Only processes of the same user may connect.
class Listener {
 public:
  Listener();
  ~Listener();
  Listener(const Listener&) = delete;

  // The value for kAddressVariable.
  const std::string& address() const { return address_; }
  // Readable when a core waits.
  int descriptor() const { return descriptor_; }
  // Null if the process has gone again.
  std::unique_ptr<RemoteDevice> accept() const;
  // Lets the process that waits run without a debugger.
  void decline() const;

 private:
  int descriptor_ = -1;
  std::string address_;
};

}  // namespace heddle::debug
