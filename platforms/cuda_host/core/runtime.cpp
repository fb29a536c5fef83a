#include "platforms/cuda_host/core/runtime.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "platforms/cuda_host/core/failure.h"
#include "platforms/host/exit_status.h"
#include "platforms/host/stats_file.h"

// The linker sends this library's static destructors here, so none ever runs. Otherwise the model's
// tables could be gone when a destructor of the program calls CUDA, or when queued work finishes.
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*dso*/) {
  return 0;
}

namespace heddle::cuda {
namespace {

class Runtime {
 public:
  static Runtime& instance() {
    static Runtime runtime;
    return runtime;
  }

  cudaError_t call(const std::function<void(Context&)>& body, AfterFault after_fault) {
    const Lock lock(*this);
    if (sticky_error_ != cudaSuccess && after_fault == AfterFault::kFail) return sticky_error_;
    return simulate([&](heddle_device*) { body(*context_); });
  }

  void edit_registry(const std::function<void(Registry&)>& body) {
    const Lock lock(*this);
    body(registry_);
  }

  void remove(Binary& binary) {
    if (!can_clean_up()) return;
    const Lock lock(*this);
    if (host_) simulate([&](heddle_device*) { context_->modules.unload(binary); });
    registry_.remove(binary);
  }

  cudaError_t sticky_error() const { return sticky_error_; }

  cudaError_t reset() {
    const Lock lock(*this);
    if (!host_) return cudaSuccess;
    finish_work();
    sticky_error_ = cudaSuccess;
    return simulate([&](heddle_device* device) {
      check(heddle_reset(device));
      context_->memory.take_back_all_pages();
      context_.emplace(*host_, device, registry_);
      // Host code asks for its managed variables only once.
      for (const Binary& binary : registry_.binaries()) {
        if (!binary.managed_variables.empty()) context_->modules.load(binary);
      }
    });
  }

  void finish() {
    if (!can_clean_up()) return;
    const Lock lock(*this);
    if (!host_) return;
    finish_work();
    write_stats();
  }

 private:
  class Lock {
   public:
    explicit Lock(Runtime& runtime) : guard_(runtime.mutex_) { held_by_this_thread = true; }
    ~Lock() { held_by_this_thread = false; }

    static inline thread_local bool held_by_this_thread = false;

   private:
    std::lock_guard<std::mutex> guard_;
  };

  // Not if a signal handler exits in the middle of a call, nor in a forked child.
  bool can_clean_up() const { return !Lock::held_by_this_thread && getpid() == process_; }

  void start() {
    const char* config = std::getenv("HEDDLE_CONFIG");
    const char* stats = std::getenv("HEDDLE_STATS");
    stats_path_ = stats ? stats : "";
    process_ = getpid();
    host_ = std::make_unique<Host>(
        config ? GpuConfig::from_toml(config, "HEDDLE_CONFIG") : GpuConfig::preset("v100"),
        HostOptions{.stats_path = stats_path_});
    host_->run([&](heddle_device* device) {
      device_ = device;
      context_.emplace(*host_, device, registry_);
    });
  }

  cudaError_t simulate(const std::function<void(heddle_device*)>& work) {
    try {
      if (!host_) start();
      host_->run(work);
      return cudaSuccess;
    } catch (const Failure& failure) {
      return failure.error;
    } catch (const DriverFailure& failure) {
      return interpret(failure.result);
    } catch (const ConfigError& error) {
      end_process(kExitBadInput, error.what());
    } catch (const StatsFileError& error) {
      end_process(kExitBadInput, error.what());
    } catch (const std::exception& error) {
      end_process(kExitCannot, error.what());
    }
  }

  cudaError_t interpret(heddle_result result) {
    if (result == HEDDLE_ERROR_TIMEOUT) end_process(kExitCannot, heddle_result_text(result));
    if (result != HEDDLE_ERROR_FAULT) return error_of(result);
    if (sticky_error_ != cudaSuccess) return sticky_error_;

    const heddle_fault_code fault = heddle_get_fault(device_).code;
    const bool at_limit = fault == HEDDLE_FAULT_CYCLE_LIMIT;
    // Many programs abort at their first error, and then no exit handler runs.
    if (at_limit || is_replaceable_file(stats_path_)) write_stats();
    if (at_limit) end_process(kExitCycleLimit);
    return sticky_error_ = error_of(fault);
  }

  void finish_work() {
    simulate([](heddle_device* device) { check(heddle_synchronize(device)); });
  }

  void write_stats() const {
    try {
      host_->write_stats();
    } catch (const StatsFileError& error) {
      end_process(kExitCannot, error.what());
    }
  }

  std::mutex mutex_;
  Registry registry_;
  pid_t process_ = getpid();
  std::string stats_path_;
  std::unique_ptr<Host> host_;
  heddle_device* device_ = nullptr;
  std::optional<Context> context_;
  std::atomic<cudaError_t> sticky_error_ = cudaSuccess;
};

// This runs after the program's own destructors, and before those of SystemC.
[[gnu::destructor]] void finish_at_exit() { Runtime::instance().finish(); }

}  // namespace

cudaError_t with_context(const std::function<void(Context&)>& body, AfterFault after_fault) {
  return Runtime::instance().call(body, after_fault);
}

void with_registry(const std::function<void(Registry&)>& body) {
  Runtime::instance().edit_registry(body);
}

void remove_binary(Binary& binary) { Runtime::instance().remove(binary); }

cudaError_t sticky_error() { return Runtime::instance().sticky_error(); }

cudaError_t reset_device() { return Runtime::instance().reset(); }

}  // namespace heddle::cuda
