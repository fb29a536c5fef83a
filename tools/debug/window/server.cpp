#include "tools/debug/window/server.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <httplib.h>
#include <sys/random.h>

#include <csignal>
#include <filesystem>
#include <future>

#include "ptx_frontend/debug/types.h"

namespace heddle::debug::window {
namespace {

using httplib::Request;
using httplib::Response;

constexpr char kLoopback[] = "127.0.0.1";
constexpr size_t kThreads = 24;  // Each open page keeps one waiting.
constexpr size_t kLargestRequest = 1 << 20;

const httplib::Headers kHeaders = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Cache-Control", "no-store"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"}};

std::string random_token() {
  std::array<uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0)
    throw Error(fmt::format("The window cannot make a token: {}.", std::strerror(errno)));
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

// Takes as long wherever they differ.
bool starts_with_secret(const std::string& text, const std::string& secret) {
  if (text.size() < secret.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < secret.size(); ++i) difference |= text[i] ^ secret[i];
  return difference == 0;
}

const char* type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

// httplib does not give out the sockets that it accepts.
std::vector<int> sockets_at(int port) {
  std::vector<int> sockets;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(entry.path().filename());
    sockaddr_in local{};
    socklen_t size = sizeof local;
    if (getsockname(descriptor, reinterpret_cast<sockaddr*>(&local), &size) == 0 &&
        local.sin_family == AF_INET && ntohs(local.sin_port) == port)
      sockets.push_back(descriptor);
  }
  return sockets;
}

// httplib ignores SIGPIPE for the whole process, and so for the programs that it starts.
std::unique_ptr<httplib::Server> server_that_leaves_signals() {
  struct sigaction before = {};
  sigaction(SIGPIPE, nullptr, &before);
  auto server = std::make_unique<httplib::Server>();
  sigaction(SIGPIPE, &before, nullptr);
  return server;
}

}  // namespace

struct Server::Parts {
  std::unique_ptr<httplib::Server> http = server_that_leaves_signals();
  std::string root = fmt::format("/{}/", random_token());
  int port = 0;
  std::string address;
  std::future<bool> listening;

  void bind(uint16_t wanted) {
    int listener = -1;
    // The default, SO_REUSEPORT, would share a port that another debugger listens on.
    http->set_socket_options([&listener](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      listener = socket;
    });
    port = wanted == 0                             ? http->bind_to_any_port(kLoopback)
           : http->bind_to_port(kLoopback, wanted) ? wanted
                                                   : -1;
    if (port < 0) {
      throw Error(
          fmt::format("The window cannot listen on port {}: {}.", wanted, std::strerror(errno)));
    }
    http->set_socket_options(nullptr);
    listen(listener, SOMAXCONN);  // httplib's queue is shorter than a browser's burst.
    address = fmt::format("http://{}:{}{}", kLoopback, port, root);
  }

  // Null if the request may pass.
  const char* refusal(const Request& request) const {
    const std::string host = request.get_header_value("Host");
    const std::string suffix = port == 80 ? "" : fmt::format(":{}", port);
    if (request.get_header_value_count("Host") != 1 ||
        (host != kLoopback + suffix && host != "localhost" + suffix))
      return "The Host header does not name this window.\n";
    if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)
      return "The request has another Origin than this window.\n";
    if (!starts_with_secret(request.path, root))
      return "The token is missing or wrong. Open the whole address that the debugger printed.\n";
    return nullptr;
  }

  void route(const Routes& routes) {
    http->set_pre_routing_handler([this](const Request& request, Response& response) {
      for (const int socket : sockets_at(port)) fcntl(socket, F_SETFD, FD_CLOEXEC);
      // Compressing would take longer than all the rest, and replies are always whole.
      const_cast<Request&>(request).headers.erase("Accept-Encoding");
      const_cast<Request&>(request).ranges.clear();
      const char* reason = refusal(request);
      if (!reason) return httplib::Server::HandlerResponse::Unhandled;
      response.status = 403;
      response.set_content(reason, "text/plain");
      return httplib::Server::HandlerResponse::Handled;
    });
    http->Post(root + "ask", [routes](const Request& request, Response& response) {
      const Reply reply = routes.ask(request.body);
      response.status = reply.status;
      response.set_content(reply.json, "application/json");
    });
    http->Get(root + "changes", [routes](const Request& request, Response& response) {
      const uint64_t seen = std::strtoull(request.get_param_value("seen").c_str(), nullptr, 10);
      response.set_content(std::to_string(routes.await_change(seen)), "application/json");
    });
    for (const PageFile& file : page_files()) {
      const std::string_view name = file.name == "page.html" ? "" : file.name;
      http->Get(fmt::format("{}{}", root, name), [file](const Request&, Response& response) {
        response.set_content(file.text.data(), file.text.size(), type_of(file.name));
      });
    }
  }

  // The threads inherit a mask that leaves every signal to the session's.
  void start() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    listening = std::async(std::launch::async, [this] { return http->listen_after_bind(); });
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    while (!http->is_running() && !has_ended()) continue;  // Until then, stop() does nothing.
  }

  bool has_ended() const {
    return listening.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready;
  }
};

Server::Server(uint16_t port, const Routes& routes) : parts_(std::make_unique<Parts>()) {
  httplib::Server& http = *parts_->http;
  http.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  http.set_default_headers(kHeaders);
  http.set_payload_max_length(kLargestRequest);
  http.set_tcp_nodelay(true);
  http.set_keep_alive_max_count(1);  // So that a refused request's body is never read as the next.
  parts_->bind(port);
  parts_->route(routes);
  parts_->start();
}

Server::~Server() {
  parts_->http->stop();
  // A connection that says nothing would hold its thread for seconds.
  while (!parts_->has_ended()) {
    for (const int socket : sockets_at(parts_->port)) shutdown(socket, SHUT_RDWR);
  }
}

const std::string& Server::address() const { return parts_->address; }

}  // namespace heddle::debug::window
