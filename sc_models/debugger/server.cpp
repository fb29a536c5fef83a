#include "sc_models/debugger/server.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "sc_models/debugger/wire.h"

namespace heddle::debug {
namespace {

template <class Result, class... Arguments>
Json apply(Result (Device::*member)(Arguments...), Device& device, const Json& arguments) {
  const auto call = [&](const auto&... values) { return (device.*member)(values...); };
  const auto values = arguments.get<std::tuple<std::decay_t<Arguments>...>>();
  if constexpr (std::is_void_v<Result>) {
    std::apply(call, values);
    return nullptr;
  } else {
    return std::apply(call, values);
  }
}

Json answer(Device& device, const std::string& name, const Json& arguments) {
  try {
#define HEDDLE_CALL(member) \
  if (name == #member) return {{"result", apply(&Device::member, device, arguments)}};
    HEDDLE_CALL(configure)
    HEDDLE_CALL(interrupt)
    HEDDLE_CALL(resume)
    HEDDLE_CALL(watch)
    HEDDLE_CALL(breakpoints)
    HEDDLE_CALL(freeze)
    HEDDLE_CALL(snapshot)
    HEDDLE_CALL(stack)
    HEDDLE_CALL(variables)
    HEDDLE_CALL(registers)
    HEDDLE_CALL(evaluate)
    HEDDLE_CALL(children)
    HEDDLE_CALL(address_of)
    HEDDLE_CALL(read)
    HEDDLE_CALL(write)
    HEDDLE_CALL(disassemble)
    HEDDLE_CALL(ptx_text)
#undef HEDDLE_CALL
    return {{"error", "The program was built with an older Heddle, which cannot do that."}};
  } catch (const std::exception& error) {
    return {{"error", error.what()}};
  }
}

}  // namespace

void block_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&signals, own);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

Server::Server(const std::string& address) : channel_(address) {
  if (pipe2(posted_.data(), O_CLOEXEC) != 0) throw Error("the process has too many open files");
}

Server::~Server() {
  Event* const none = nullptr;
  // A forked child may hold the pipe open, so closing it would not do.
  if (thread_.joinable() && write(posted_[1], &none, sizeof(void*)) > 0) thread_.join();
  for (const int end : posted_) close(end);
}

bool Server::start(Device& device) {
  if (!channel_.receive()) return false;
  thread_ = std::thread([this, &device] { serve(device); });
  return true;
}

void Server::post(const Event& event) {
  const Event* const posted = &event;
  while (write(posted_[1], &posted, sizeof(void*)) < 0 && errno == EINTR) {
  }
  sent_.acquire();
}

void Server::serve(Device& device) {
  block_signals();
  pthread_setname_np(pthread_self(), "heddle-debugger");
  const auto send = [this](const Json& message) { channel_.send(Json::to_cbor(message)); };
  send({{"process", getpid()}, {"thread", gettid()}});
  for (;;) {
    std::array<pollfd, 2> inputs = {{{posted_[0], POLLIN}, {channel_.descriptor(), POLLIN}}};
    if (poll(inputs.data(), inputs.size(), -1) <= 0) continue;
    if (inputs[0].revents != 0) {
      const Event* posted = nullptr;
      if (read(posted_[0], &posted, sizeof(void*)) <= 0 || posted == nullptr) return;
      send({{"event", *posted}});
      sent_.release();
      continue;
    }
    const std::optional<Channel::Message> message = channel_.receive();
    // As under GDB, a program does not outlive its debugger.
    if (!message) return void(raise(SIGKILL));
    const Json request = Json::from_cbor(*message);
    if (request.at("call") == "trap") {
      raise(SIGTRAP);
    } else {
      send(answer(device, request.at("call"), request.at("arguments")));
    }
  }
}

}  // namespace heddle::debug
