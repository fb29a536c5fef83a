#include "platforms/host/host.h"

#include <fmt/core.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <utility>

#include "heddle/gpu.h"
#include "platforms/host/console.h"
#include "platforms/host/stats_file.h"
#include "platforms/host/system_memory.h"

// The SystemC library refers to this symbol, but only its own `main` calls it.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

namespace heddle {
namespace {

constexpr size_t kStackBytes = size_t{8} << 20;
constexpr unsigned kMaxBusAddressBits = 39;  // Caps the address space that the RAM reserves.

constexpr heddle_options kDriverOptions = {.ring_bytes = 256 << 10,
                                           .log_bytes = 16 << 10,
                                           .staging_bytes = 256 << 10,
                                           .slab_bytes = HEDDLE_LARGE_PAGE_BYTES,
                                           .unified_addresses = true};

// stdout belongs to the program.
void report_to_stderr(const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
  if (actions & sc_core::SC_DISPLAY) {
    fmt::print(stderr, "heddle: {}: {}\n", report.get_msg_type(), report.get_msg());
  }
  sc_core::sc_report_handler::default_handler(report, actions & ~sc_core::SC_DISPLAY);
}

// Turns a member function into a hook whose context is the object.
template <auto Member>
struct Hook;

template <class Class, class Result, class... Arguments, Result (Class::*Member)(Arguments...)>
struct Hook<Member> {
  static Result call(void* context, Arguments... arguments) {
    return (static_cast<Class*>(context)->*Member)(arguments...);
  }
};

}  // namespace

class Host::Platform : public sc_core::sc_module, private GpuObserver {
 public:
  SC_HAS_PROCESS(Platform);

  Platform(const sc_core::sc_module_name& name, const GpuConfig& config, HostOptions host_options)
      : sc_module(name),
        options(std::move(host_options)),
        memory("memory", uint64_t{1} << std::min(config.sysmem.address_bits, kMaxBusAddressBits)),
        gpu_("gpu", config) {
    to_registers_.bind(gpu_.regs);
    gpu_.sysmem.bind(memory.socket);
    gpu_.irq(irq_);
    gpu_.add_observer(*this);
    gpu_.add_observer(console_);
    SC_THREAD(serve);
    set_stack_size(kStackBytes);
  }

  void open() {
    const heddle_hooks hooks = {.context = this,
                                .read_register = Hook<&Platform::read_register>::call,
                                .write_register = Hook<&Platform::write_register>::call,
                                .dma_alloc = Hook<&Platform::dma_alloc>::call,
                                .dma_free = Hook<&Platform::dma_free>::call,
                                .bus_address = Hook<&Platform::bus_address>::call,
                                .wait_for_interrupt = Hook<&Platform::wait_for_interrupt>::call,
                                .message = Hook<&Platform::message>::call};
    const heddle_result result = heddle_open(&hooks, &kDriverOptions, &device_);
    if (result != HEDDLE_OK) {
      throw HostError(fmt::format("cannot open the GPU: {}", heddle_result_text(result)));
    }
  }

  void run(const std::function<void(heddle_device*)>& work) {
    if (work_) throw HostError("the simulation is busy, or has failed");
    work_ = &work;
    work_arrived_.notify(sc_core::SC_ZERO_TIME);
    simulate();
    while (work_) {
      if (!awaiting_interrupt_) throw HostError("the simulation ran out of events");
      ran_dry_ = true;
      giving_up_.notify(sc_core::SC_ZERO_TIME);
      simulate();
    }
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  }

  const HostOptions options;
  SystemMemory memory;
  std::vector<KernelStatistics> kernels;

 private:
  void simulate() {
    try {
      sc_core::sc_start();
    } catch (const sc_core::sc_report& report) {
      console_.clear_progress();
      throw HostError(fmt::format("{}: {}", report.get_msg_type(), report.get_msg()));
    }
    console_.clear_progress();
  }

  void serve() {
    for (;;) {
      while (!work_) wait(work_arrived_);
      try {
        (*work_)(device_);
      } catch (...) {
        thrown_ = std::current_exception();
      }
      work_ = nullptr;
      sc_core::sc_pause();
    }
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
    if (delay != sc_core::SC_ZERO_TIME) wait(delay);
    if (payload_.is_response_error()) {
      hold(std::make_exception_ptr(HostError(fmt::format("the GPU refused register {:#x}: {}",
                                                         offset, payload_.get_response_string()))));
    }
    return value;
  }

  // An exception must not pass through the driver, which is C.
  void hold(const std::exception_ptr& exception) {
    if (!thrown_) thrown_ = exception;
  }

  uint32_t read_register(uint32_t offset) {
    return access_register(tlm::TLM_READ_COMMAND, offset, 0);
  }
  void write_register(uint32_t offset, uint32_t value) {
    access_register(tlm::TLM_WRITE_COMMAND, offset, value);
  }
  void* dma_alloc(size_t bytes, size_t alignment) { return memory.allocate(bytes, alignment); }
  void dma_free(void* block, size_t bytes) { memory.release(block, bytes); }
  uint64_t bus_address(const void* block) { return memory.bus_address(block); }

  bool wait_for_interrupt() {
    // The line may not yet show that the last interrupt was acknowledged.
    wait(sc_core::SC_ZERO_TIME);
    if (irq_.read()) return true;
    awaiting_interrupt_ = true;
    wait(irq_.posedge_event() | giving_up_);
    awaiting_interrupt_ = false;
    return !std::exchange(ran_dry_, false);
  }

  void message(heddle_log_kind kind, const char* text, size_t bytes) {
    console_.clear_progress();
    try {
      if (options.on_message) {
        options.on_message(kind, {text, bytes});
      } else {
        console_.print(kind, {text, bytes});
      }
    } catch (...) {
      hold(std::current_exception());
    }
  }

  void kernel_ended(const KernelStatistics& total) override { kernels.push_back(total); }

  Console console_;
  Gpu<> gpu_;
  tlm_utils::simple_initiator_socket<Platform> to_registers_{"to_registers"};
  sc_core::sc_signal<bool> irq_{"irq"};
  tlm::tlm_generic_payload payload_;
  heddle_device* device_ = nullptr;

  const std::function<void(heddle_device*)>* work_ = nullptr;
  std::exception_ptr thrown_;
  sc_core::sc_event work_arrived_;
  sc_core::sc_event giving_up_;
  bool awaiting_interrupt_ = false;
  bool ran_dry_ = false;
};

Host::Host(const GpuConfig& config, HostOptions options) {
  config.validate();
  if (config.memory.external) {
    throw ConfigError("memory.external needs a platform of your own, which binds the channels");
  }
  if (!options.stats_path.empty() && is_replaceable_file(options.stats_path)) {
    write_stats_file(options.stats_path, {});
  }
  sc_core::sc_report_handler::set_handler(report_to_stderr);
  try {
    platform_ = std::make_unique<Platform>("host", config, std::move(options));
  } catch (const ConfigError&) {
    throw;
  } catch (const std::exception& error) {
    throw HostError(fmt::format("cannot build the platform: {}", error.what()));
  }
  run([this](heddle_device*) { platform_->open(); });
}

Host::~Host() = default;

void Host::run(const std::function<void(heddle_device*)>& work) { platform_->run(work); }

void Host::sleep(std::chrono::nanoseconds duration) {
  sc_core::wait(static_cast<double>(duration.count()), sc_core::SC_NS);
}

bool Host::lend(void* pages, size_t bytes) {
  return platform_->memory.lend({static_cast<uint8_t*>(pages), bytes});
}

void Host::take_back(void* pages) { platform_->memory.take_back(pages); }

const std::vector<KernelStatistics>& Host::kernels() const { return platform_->kernels; }

void Host::write_stats() const {
  const std::string& path = platform_->options.stats_path;
  if (!path.empty()) write_stats_file(path, kernels());
}

}  // namespace heddle
