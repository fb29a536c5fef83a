#pragma once

#include <thread>

#include "sc_models/debugger/channel.h"
#include "sc_models/debugger/device.h"

namespace heddle::debug {

// A core's side of the socket. Its own thread does all the talking.
class Server {
 public:
  // Throws Error.
  explicit Server(const std::string& address);
  ~Server();

  // False if the front end has declined this process.
  bool start(Device& device);
  // From any thread. It takes no lock, since GDB may halt that thread and let only the server run.
  void post(Event event) const;

 private:
  void serve(Device& device) const;

  Channel channel_;
  std::array<int, 2> posted_{};  // A pipe of Event pointers.
  std::thread thread_;
};

// Keeps the program's signals from the calling thread.
void block_signals();

}  // namespace heddle::debug
