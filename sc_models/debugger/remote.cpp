#include "sc_models/debugger/remote.h"

#include <unistd.h>

#include <deque>

#include "sc_models/debugger/wire.h"

namespace heddle::debug {
namespace {

class Client final : public RemoteDevice {
 public:
  explicit Client(int descriptor) : channel_(descriptor) {
    channel_.send({});
    const std::optional<Json> hello = receive();
    if (!hello) return;
    process_ = hello->at("process");
    server_thread_ = hello->at("thread");
  }

  void configure(const Settings& settings) override { call("configure", settings); }
  bool interrupt(bool wanted) override { return call("interrupt", wanted); }
  void resume(Motion motion, const Focus& focus) override { call("resume", motion, focus); }
  void watch(uint32_t number, WatchKind kind, const std::string& expression,
             const Focus& focus) override {
    call("watch", number, kind, expression, focus);
  }
  std::vector<BreakpointState> breakpoints() override { return call("breakpoints"); }
  void freeze(const std::vector<ThreadRange>& threads, bool frozen) override {
    call("freeze", threads, frozen);
  }
  Snapshot snapshot() override { return call("snapshot"); }
  std::vector<Frame> stack(const ThreadId& thread) override { return call("stack", thread); }
  std::vector<Value> variables(const Focus& focus) override { return call("variables", focus); }
  std::vector<Value> registers(const Focus& focus) override { return call("registers", focus); }
  Value evaluate(const Focus& focus, const std::string& expression, char format) override {
    return call("evaluate", focus, expression, format);
  }
  std::vector<Value> children(const Focus& focus, const std::string& expression, uint64_t first,
                              uint64_t count) override {
    return call("children", focus, expression, first, count);
  }
  uint64_t address_of(const Focus& focus, const std::string& expression) override {
    return call("address_of", focus, expression);
  }
  std::vector<uint8_t> read(const Focus& focus, uint64_t address, uint64_t bytes) override {
    return call("read", focus, address, bytes);
  }
  void write(const Focus& focus, uint64_t address, const std::vector<uint8_t>& bytes) override {
    call("write", focus, address, bytes);
  }
  std::vector<Instruction> disassemble(uint64_t pc) override { return call("disassemble", pc); }
  std::string ptx_text(const std::string& file) override { return call("ptx_text", file); }

  int descriptor() const override { return channel_.descriptor(); }
  bool is_gone() const override { return is_gone_; }
  int process() const override { return process_; }
  int server_thread() const override { return server_thread_; }
  void trap() override { channel_.send(Json::to_cbor({{"call", "trap"}})); }

  std::optional<Event> take_event() override {
    if (events_.empty() && channel_.has_input()) receive();
    if (events_.empty()) return std::nullopt;
    Event event = std::move(events_.front());
    events_.pop_front();
    return event;
  }

 private:
  // It keeps an event too.
  std::optional<Json> receive() {
    const std::optional<Channel::Message> bytes = channel_.receive();
    is_gone_ = !bytes;
    if (is_gone_) return std::nullopt;
    Json message = Json::from_cbor(*bytes);
    if (message.contains("event")) events_.push_back(message["event"]);
    return message;
  }

  template <class... Arguments>
  Json call(const char* name, const Arguments&... arguments) {
    return exchange({{"call", name}, {"arguments", Json::array_t{Json(arguments)...}}});
  }

  Json exchange(const Json& request) {
    channel_.send(Json::to_cbor(request));
    while (std::optional<Json> message = receive()) {
      if (message->contains("error")) throw Error(message->at("error").get<std::string>());
      if (message->contains("result")) return std::move(message->at("result"));
    }
    throw Error("The program has ended.");
  }

  Channel channel_;
  std::deque<Event> events_;
  bool is_gone_ = false;
  int process_ = 0;
  int server_thread_ = 0;
};

}  // namespace

Listener::Listener() { descriptor_ = listen_locally(address_); }

Listener::~Listener() { close(descriptor_); }

std::unique_ptr<RemoteDevice> Listener::accept() const {
  const int descriptor = accept_own_user(descriptor_);
  if (descriptor < 0) return nullptr;
  auto client = std::make_unique<Client>(descriptor);
  if (client->is_gone()) return nullptr;
  return client;
}

void Listener::decline() const { close(accept_own_user(descriptor_)); }

}  // namespace heddle::debug
