#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heddle::debug {

// One end of a local socket that carries whole messages.
class Channel {
 public:
  using Message = std::vector<uint8_t>;

  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  // To a Listener. Throws Error.
  explicit Channel(const std::string& address);
  ~Channel();
  Channel(const Channel&) = delete;

  int descriptor() const { return descriptor_; }
  bool has_input() const;
  // False, or empty, if the other end has gone.
  bool send(const Message& message) const;
  std::optional<Message> receive() const;

 private:
  int descriptor_;
};

// A descriptor from accept(), or -1 unless the other end is the same user's.
int accept_own_user(int listener);
// Throws Error.
int listen_locally(std::string& address);

}  // namespace heddle::debug
