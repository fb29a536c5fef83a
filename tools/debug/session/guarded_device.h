#pragma once

#include <functional>

#include "sc_models/debugger/device.h"

namespace heddle::debug {

// Passes each call to a guard, which first makes sure that the core can answer.
class GuardedDevice final : public Device {
 public:
  using Request = std::function<void(Device&)>;

  explicit GuardedDevice(std::function<void(const Request&)> guard) : guard_(std::move(guard)) {}

  void configure(const Settings& settings) override { call(&Device::configure, settings); }
  bool interrupt(bool wanted) override { return call(&Device::interrupt, wanted); }
  void resume(Motion motion, const Focus& focus) override { call(&Device::resume, motion, focus); }
  void watch(uint32_t number, WatchKind kind, const std::string& expression,
             const Focus& focus) override {
    call(&Device::watch, number, kind, expression, focus);
  }
  std::vector<BreakpointState> breakpoints() override { return call(&Device::breakpoints); }
  void freeze(const std::vector<ThreadRange>& threads, bool frozen) override {
    call(&Device::freeze, threads, frozen);
  }
  Snapshot snapshot() override { return call(&Device::snapshot); }
  std::vector<Frame> stack(const ThreadId& thread) override { return call(&Device::stack, thread); }
  std::vector<Value> variables(const Focus& focus) override {
    return call(&Device::variables, focus);
  }
  std::vector<Value> registers(const Focus& focus) override {
    return call(&Device::registers, focus);
  }
  Value evaluate(const Focus& focus, const std::string& expression, char format) override {
    return call(&Device::evaluate, focus, expression, format);
  }
  std::vector<Value> children(const Focus& focus, const std::string& expression, uint64_t first,
                              uint64_t count) override {
    return call(&Device::children, focus, expression, first, count);
  }
  uint64_t address_of(const Focus& focus, const std::string& expression) override {
    return call(&Device::address_of, focus, expression);
  }
  std::vector<uint8_t> read(const Focus& focus, uint64_t address, uint64_t bytes) override {
    return call(&Device::read, focus, address, bytes);
  }
  void write(const Focus& focus, uint64_t address, const std::vector<uint8_t>& bytes) override {
    call(&Device::write, focus, address, bytes);
  }
  std::vector<Instruction> disassemble(uint64_t pc) override {
    return call(&Device::disassemble, pc);
  }
  std::string ptx_text(const std::string& file) override { return call(&Device::ptx_text, file); }

 private:
  template <class Result, class... Parameters, class... Arguments>
  Result call(Result (Device::*method)(Parameters...), const Arguments&... arguments) {
    if constexpr (std::is_void_v<Result>) {
      guard_([&](Device& core) { (core.*method)(arguments...); });
    } else {
      Result result{};
      guard_([&](Device& core) { result = (core.*method)(arguments...); });
      return result;
    }
  }

  std::function<void(const Request&)> guard_;
};

}  // namespace heddle::debug
