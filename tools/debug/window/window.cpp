// Hands the server's requests to the session's thread.
#include "tools/debug/window/window.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "tools/debug/window/answers.h"
#include "tools/debug/window/server.h"

namespace heddle::debug {
namespace {

using window::Reply;

// A page that has been closed holds one of the server's threads for this long.
constexpr std::chrono::seconds kLongestWait{5};

Reply ended() { return {503, R"({"error": "The debugger has ended."})"}; }

}  // namespace

struct Window::Parts {
  struct Request {
    std::string json;
    std::promise<Reply> reply;
  };

  explicit Parts(WindowSession& session) : stop(session) {
    if (doorbell < 0) throw Error("The window cannot open another file.");
  }

  ~Parts() {
    {
      const std::lock_guard lock(mutex);
      has_ended = true;
      for (Request& request : waiting) request.reply.set_value(ended());
    }
    change.notify_all();
    server.reset();
    close(doorbell);
  }

  Reply ask(const std::string& json) {
    std::unique_lock lock(mutex);
    if (has_ended) return ended();
    std::future<Reply> reply = waiting.emplace_back(Request{json}).reply.get_future();
    eventfd_write(doorbell, 1);
    lock.unlock();
    return reply.get();
  }

  uint64_t await_change(uint64_t seen) {
    std::unique_lock lock(mutex);
    change.wait_for(lock, kLongestWait, [&] { return changes != seen || has_ended; });
    return changes;
  }

  window::Stop stop;
  int doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  std::unique_ptr<window::Server> server;

  std::mutex mutex;  // For the rest.
  std::condition_variable change;
  std::deque<Request> waiting;
  uint64_t changes = 1;
  bool has_ended = false;
};

Window::Window(WindowSession& session, uint16_t port) : parts_(std::make_unique<Parts>(session)) {
  Parts* parts = parts_.get();
  parts->server = std::make_unique<window::Server>(
      port, window::Server::Routes{[parts](const std::string& json) { return parts->ask(json); },
                                   [parts](uint64_t seen) { return parts->await_change(seen); }});
}

Window::~Window() = default;

const std::string& Window::address() const { return parts_->server->address(); }

int Window::descriptor() const { return parts_->doorbell; }

void Window::serve() {
  eventfd_t rings = 0;
  eventfd_read(parts_->doorbell, &rings);
  std::deque<Parts::Request> requests;
  {
    const std::lock_guard lock(parts_->mutex);
    requests.swap(parts_->waiting);
  }
  for (Parts::Request& request : requests)
    request.reply.set_value(window::answer(parts_->stop, request.json, [this] { changed(); }));
}

void Window::changed() {
  parts_->stop.forget();
  {
    const std::lock_guard lock(parts_->mutex);
    ++parts_->changes;
  }
  parts_->change.notify_all();
}

}  // namespace heddle::debug
