#pragma once

#include <fmt/core.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <cstdio>
#include <exception>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "heddle/checker.h"
#include "heddle/gpu.h"
#include "platforms/host/console.h"
#include "platforms/host/host.h"
#include "platforms/host/system_memory.h"

namespace heddle {

constexpr heddle_options kDriverOptions = {.ring_bytes = 256 << 10,
                                           .log_bytes = 16 << 10,
                                           .staging_bytes = 256 << 10,
                                           .slab_bytes = HEDDLE_LARGE_PAGE_BYTES,
                                           .unified_addresses = true};

// Turns a member function into a hook whose context is the object.
template <auto Member>
struct Hook;

template <class Class, class Result, class... Arguments, Result (Class::*Member)(Arguments...)>
struct Hook<Member> {
  static Result call(void* context, Arguments... arguments) {
    return (static_cast<Class*>(context)->*Member)(arguments...);
  }
};

// What one GPU's driver stands on.
class Slot : private GpuObserver {
 public:
  // What all slots share.
  struct Board {
    const HostOptions options;
    SystemMemory memory;
    Console console;
    uint64_t launches = 0;
    uint64_t kernel_cycles = 0;
    std::vector<KernelStatistics> kernels;  // Only for a file of statistics.
    std::vector<unsigned> kernel_devices;   // Empty if there is only one.
    std::string diagnostics;
    std::exception_ptr thrown;
    sc_core::sc_event giving_up;
    bool awaiting_interrupt = false;
    bool ran_dry = false;
  };

  Slot(Board& board, const GpuConfig& config, unsigned number)
      : irq(name_of("irq", number).c_str()),
        board_(board),
        number_(number),
        gpu_(name_of("gpu", number).c_str(), config),
        to_registers_(name_of("to_registers", number).c_str()),
        monitor_(gpu_, options_for_device(board.options.outputs.monitor, number)) {
    to_registers_.bind(gpu_.regs);
    gpu_.sysmem.bind(board.memory.sockets[number]);
    if (number < board.memory.apertures.size()) board.memory.apertures[number].bind(gpu_.aperture);
    gpu_.irq(irq);
    gpu_.add_observer(*this);
    gpu_.add_observer(board.console);
    if (const std::string& checks = board.options.outputs.checks; !checks.empty())
      checker_.emplace(gpu_, checks, [this](const std::string& text) { print_finding(text); });
  }

  void open() {
    const heddle_hooks hooks = {.context = this,
                                .read_register = Hook<&Slot::read_register>::call,
                                .write_register = Hook<&Slot::write_register>::call,
                                .dma_alloc = Hook<&Slot::dma_alloc>::call,
                                .dma_free = Hook<&Slot::dma_free>::call,
                                .bus_address = Hook<&Slot::bus_address>::call,
                                .wait_for_interrupt = Hook<&Slot::wait_for_interrupt>::call,
                                .message = Hook<&Slot::message>::call};
    heddle_options options = kDriverOptions;
    options.address_slot = number_;
    const heddle_result result = heddle_open(&hooks, &options, &device);
    if (result != HEDDLE_OK) {
      throw HostError(fmt::format("cannot open the GPU: {}", heddle_result_text(result)));
    }
  }

  GpuBase& gpu() { return gpu_; }
  void finish_outputs() { monitor_.finish(); }

  Checker* checker() { return checker_ ? &*checker_ : nullptr; }

  sc_core::sc_signal<bool> irq;
  heddle_device* device = nullptr;

 private:
  static std::string name_of(const char* part, unsigned number) {
    return number == 0 ? part : fmt::format("{}{}", part, number);
  }

  void print_finding(const std::string& text) {
    board_.console.clear_progress();
    const std::string gpu = board_.options.devices > 1 ? fmt::format("GPU {}: ", number_) : "";
    std::fputs(fmt::format("heddle: {}{}\n", gpu, text).c_str(), stderr);
  }

  uint32_t access_register(tlm::tlm_command command, uint32_t offset, uint32_t value) {
    payload_.set_command(command);
    payload_.set_address(offset);
    payload_.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload_.set_data_length(sizeof value);
    payload_.set_streaming_width(sizeof value);
    payload_.set_dmi_allowed(false);
    payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    to_registers_->b_transport(payload_, delay);
    if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(delay);
    if (payload_.is_response_error()) {
      hold(std::make_exception_ptr(HostError(fmt::format("the GPU refused register {:#x}: {}",
                                                         offset, payload_.get_response_string()))));
    }
    return value;
  }

  // An exception must not pass through the driver, which is C.
  void hold(const std::exception_ptr& exception) {
    if (!board_.thrown) board_.thrown = exception;
  }

  uint32_t read_register(uint32_t offset) {
    return access_register(tlm::TLM_READ_COMMAND, offset, 0);
  }
  void write_register(uint32_t offset, uint32_t value) {
    access_register(tlm::TLM_WRITE_COMMAND, offset, value);
  }
  void* dma_alloc(size_t bytes, size_t alignment) {
    return board_.memory.allocate(bytes, alignment);
  }
  void dma_free(void* block, size_t bytes) { board_.memory.release(block, bytes); }
  uint64_t bus_address(const void* block) { return board_.memory.bus_address(block); }

  bool wait_for_interrupt() {
    // The line may not yet show that the last interrupt was acknowledged.
    sc_core::wait(sc_core::SC_ZERO_TIME);
    if (irq.read()) return true;
    board_.awaiting_interrupt = true;
    sc_core::wait(irq.posedge_event() | board_.giving_up);
    board_.awaiting_interrupt = false;
    return !std::exchange(board_.ran_dry, false);
  }

  void message(heddle_log_kind kind, const char* text, size_t bytes) {
    board_.console.clear_progress();
    try {
      if (kind == HEDDLE_LOG_DIAGNOSTIC) board_.diagnostics.append(text, bytes);
      if (board_.options.on_message) {
        board_.options.on_message(kind, {text, bytes});
      } else {
        board_.console.print(kind, {text, bytes});
      }
    } catch (...) {
      hold(std::current_exception());
    }
  }

  void kernel_ended(const KernelStatistics& total) override {
    ++board_.launches;
    board_.kernel_cycles += total.cycles;
    if (board_.options.outputs.stats_path.empty()) return;
    board_.kernels.push_back(total);
    if (board_.options.devices > 1) board_.kernel_devices.push_back(number_);
  }

  Board& board_;
  const unsigned number_;
  Gpu<> gpu_;
  tlm_utils::simple_initiator_socket<Slot> to_registers_;
  tlm::tlm_generic_payload payload_;
  Monitor monitor_;
  std::optional<Checker> checker_;
};

}  // namespace heddle
