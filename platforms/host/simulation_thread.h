#pragma once

#include <functional>
#include <future>
#include <semaphore>
#include <thread>
#include <utility>

#include "sc_models/debugger/server.h"

namespace heddle {

// Under a debugger the simulation runs here. Its processes have stacks of their own, on which GDB
// could not find the program's frames at a stop in a kernel.
class SimulationThread {
 public:
  ~SimulationThread() {
    task_ = {};
    has_task_.release();
    thread_.join();
  }

  // Waits for it, and passes on whatever it throws.
  void run(std::function<void()> work) {
    task_ = std::packaged_task<void()>(std::move(work));
    std::future<void> outcome = task_.get_future();
    has_task_.release();
    outcome.get();
  }

 private:
  void serve() {
    debug::block_signals();
    pthread_setname_np(pthread_self(), "heddle-gpu");
    for (has_task_.acquire(); task_.valid(); has_task_.acquire()) std::exchange(task_, {})();
  }

  std::packaged_task<void()> task_;
  std::binary_semaphore has_task_{0};
  std::thread thread_{[this] { serve(); }};
};

}  // namespace heddle
