// The window's HTTP server, which runs on threads of its own.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace heddle::debug::window {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

// Those of page/, compiled in.
std::span<const PageFile> page_files();

struct Reply {
  int status = 200;
  std::string json;
};

class Server {
 public:
  // These may block, but must have been released before the server is destroyed.
  struct Routes {
    std::function<Reply(const std::string& json)> ask;
    // Returns the number of changes so far, when it is not `seen` or after a while.
    std::function<uint64_t(uint64_t seen)> await_change;
  };

  // Throws Error.
  Server(uint16_t port, const Routes& routes);
  ~Server();

  const std::string& address() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle::debug::window
