#pragma once

#include <semaphore>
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
  // Returns when the event has been sent, so none is lost at the program's exit. It takes no lock,
  // since GDB may halt the caller and let only the server run.
  void post(const Event& event);

 private:
  void serve(Device& device);

  Channel channel_;
  std::array<int, 2> posted_{};  // A pipe of Event pointers.
  std::binary_semaphore sent_{0};
  std::thread thread_;
};

// Keeps the program's signals from the calling thread.
void block_signals();

}  // namespace heddle::debug
