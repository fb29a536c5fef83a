#include "sc_models/debugger/channel.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "ptx_frontend/debug/types.h"

namespace heddle::debug {
namespace {

// The names are abstract, so that a debugger that is killed leaves no file. Such a name has no
// permissions, so each end checks who the other is.
constexpr size_t kNameOffset = offsetof(sockaddr_un, sun_path) + 1;

int open_socket() { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0); }

bool is_own_user(int descriptor) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

// `call` moves some of the bytes.
template <class Byte, class Call>
bool move_all(Byte* bytes, size_t count, Call call) {
  for (size_t done = 0; done < count;) {
    const ssize_t moved = call(bytes + done, count - done);
    if (moved <= 0 && (moved == 0 || errno != EINTR)) return false;
    if (moved > 0) done += moved;
  }
  return true;
}

}  // namespace

Channel::Channel(const std::string& address) : descriptor_(open_socket()) {
  sockaddr_un name = {AF_UNIX};
  const size_t length = address.copy(name.sun_path + 1, sizeof name.sun_path - 1);
  errno = EACCES;
  if (connect(descriptor_, reinterpret_cast<sockaddr*>(&name), kNameOffset + length) == 0 &&
      is_own_user(descriptor_))
    return;
  const std::string cause = std::strerror(errno);
  close(descriptor_);
  throw Error(fmt::format("cannot reach the debugger: {}", cause));
}

Channel::~Channel() { close(descriptor_); }

bool Channel::has_input() const {
  pollfd wanted = {descriptor_, POLLIN};
  return poll(&wanted, 1, 0) > 0;
}

bool Channel::send(const Message& message) const {
  const uint64_t size = message.size();
  Message framed(sizeof size + size);
  std::memcpy(framed.data(), &size, sizeof size);
  std::copy(message.begin(), message.end(), framed.begin() + sizeof size);
  return move_all(framed.data(), framed.size(), [this](const uint8_t* bytes, size_t count) {
    return ::send(descriptor_, bytes, count, MSG_NOSIGNAL);
  });
}

std::optional<Channel::Message> Channel::receive() const {
  const auto take = [this](uint8_t* bytes, size_t count) {
    return read(descriptor_, bytes, count);
  };
  uint64_t size = 0;
  if (!move_all(reinterpret_cast<uint8_t*>(&size), sizeof size, take)) return std::nullopt;
  Message message(size);
  if (!move_all(message.data(), size, take)) return std::nullopt;
  return message;
}

int accept_own_user(int listener) {
  const int descriptor = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
  if (descriptor < 0 || is_own_user(descriptor)) return descriptor;
  close(descriptor);
  return -1;
}

int listen_locally(std::string& address) {
  const int descriptor = open_socket();
  sockaddr_un name = {AF_UNIX};
  auto* const any_name = reinterpret_cast<sockaddr*>(&name);
  socklen_t size = sizeof name;
  // Without a name, Linux chooses one.
  if (bind(descriptor, any_name, sizeof name.sun_family) != 0 ||
      listen(descriptor, SOMAXCONN) != 0 || getsockname(descriptor, any_name, &size) != 0)
    throw Error(fmt::format("cannot make the debugger's socket: {}", std::strerror(errno)));
  address.assign(name.sun_path + 1, size - kNameOffset);
  return descriptor;
}

}  // namespace heddle::debug
