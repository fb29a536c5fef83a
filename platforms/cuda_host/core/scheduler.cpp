#include "platforms/cuda_host/core/scheduler.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "platforms/cuda_host/core/device.h"
#include "platforms/cuda_host/core/memory.h"
#include "platforms/cuda_host/core/queue.h"
#include "platforms/cuda_host/core/runtime.h"
#include "platforms/host/exit_status.h"
#include "platforms/host/host.h"

namespace heddle::cuda {

struct HostJob {
  std::chrono::steady_clock::time_point patience_ends;
  bool has_started = false;
  bool has_returned = false;
  bool is_done = false;  // Its return has been noticed, which happens only while the host waits.
};

namespace {

constexpr std::chrono::microseconds kSimulatedStep{20};
// A kernel may be waiting for a program that has gone.
constexpr std::chrono::milliseconds kTimeAtExit{100};
// In real time. A host function that takes longer may be waiting for the program, and a program
// that stays out of CUDA for longer may be waiting for a host function. Within it, runs repeat.
constexpr std::chrono::milliseconds kPatience{100};

// A thread that simulates takes the lock again at once, so with std::mutex it would keep it.
class FairMutex {
 public:
  void lock() {
    std::unique_lock guard(mutex_);
    const uint64_t ticket = tickets_++;
    turn_.wait(guard, [&] { return serving_ == ticket; });
  }

  void unlock() {
    const std::lock_guard guard(mutex_);
    if (++serving_ != tickets_) turn_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable turn_;
  uint64_t tickets_ = 0;
  uint64_t serving_ = 0;
};

FairMutex mutex;
std::condition_variable_any news;  // A host function has returned or, running freely, a call has.
uint64_t calls_ended = 0;
unsigned calls_in_progress = 0;
std::vector<std::shared_ptr<Queue>> watched;
std::vector<std::shared_ptr<HostJob>> running_jobs;
unsigned expected_jobs = 0;
bool runs_freely = false;
bool has_background_thread = false;
bool exiting = false;

bool collect_host_jobs() {
  if (running_jobs.empty() || exiting) return false;
  for (const auto& job : std::vector(running_jobs)) {
    news.wait_until(mutex, job->patience_ends, [&] { return job->has_returned; });
  }
  const size_t returned =
      std::erase_if(running_jobs, [](const auto& job) { return job->is_done = job->has_returned; });
  expected_jobs -= returned;
  return returned > 0;
}

// Does all that can be done without waiting for a GPU.
void settle() {
  for (bool moved = true; moved;) {
    for (Device& device : devices()) device.attempt(heddle_service);
    moved = false;
    for (const auto& queue : watched) moved |= queue->work_off_backlog();
    std::erase_if(watched, [](const auto& queue) { return !queue->has_backlog(); });
    moved |= collect_host_jobs();
  }
}

// False if no GPU has anything to do.
bool simulate_step() { return host().await_interrupt(kSimulatedStep); }

void let_others_call() {
  mutex.unlock();
  mutex.lock();
}

void run_until_next_call() {
  const uint64_t calls = calls_ended;
  while (!exiting && calls_in_progress == 0 && calls == calls_ended) {
    settle();
    if (exiting || (!runs_freely && expected_jobs == 0) || !simulate_step()) return;
    let_others_call();
  }
}

void work_in_background() {
  const std::lock_guard lock(mutex);
  try {
    while (!exiting) {
      const uint64_t calls = calls_ended;
      if (runs_freely) {
        run_until_next_call();
        if (calls == calls_ended) news.wait_for(mutex, kPatience);
      } else {
        news.wait_for(mutex, kPatience, [] { return exiting; });
        if (calls == calls_ended && expected_jobs > 0) run_until_next_call();
      }
    }
  } catch (const std::exception& error) {
    end_process(kExitCannot, error.what());
  }
}

void start_background_thread() {
  if (!std::exchange(has_background_thread, true)) std::thread(work_in_background).detach();
}

}  // namespace

CallLock::CallLock() {
  this_thread().is_inside = true;
  mutex.lock();
  ++calls_in_progress;
}

CallLock::~CallLock() {
  --calls_in_progress;
  ++calls_ended;
  if (runs_freely) news.notify_all();
  mutex.unlock();
  this_thread().is_inside = false;
}

void wait_until(Body<bool> condition) {
  for (settle(); !condition(); settle()) {
    if (simulate_step()) {
      let_others_call();
    } else if (!running_jobs.empty() || exiting) {
      news.wait_for(mutex, kPatience);
    } else {
      end_process(kExitCannot, heddle_result_text(HEDDLE_ERROR_TIMEOUT));
    }
  }
}

bool poll(Body<bool> condition) {
  settle();
  if (condition()) return true;
  simulate_step();
  settle();
  return condition();
}

void watch(std::shared_ptr<Queue> queue) { watched.push_back(std::move(queue)); }

std::shared_ptr<HostJob> expect_host_job() {
  start_background_thread();
  ++expected_jobs;
  return std::make_shared<HostJob>();
}

bool run_host_job(const std::shared_ptr<HostJob>& job, std::function<void()> function) {
  if (std::exchange(job->has_started, true)) return job->is_done;
  job->patience_ends = std::chrono::steady_clock::now() + kPatience;
  running_jobs.push_back(job);
  std::thread([job, function = std::move(function)] {
    this_thread().runs_host_function = true;
    function();
    const std::lock_guard lock(mutex);
    job->has_returned = true;
    news.notify_all();
  }).detach();
  return false;
}

void run_freely() {
  runs_freely = true;
  start_background_thread();
}

void finish_for_exit() {
  exiting = true;
  memory::replace_lost_pages();
  const auto deadline = host().now() + kTimeAtExit;
  for (settle(); simulate_step(); settle()) {
    if (host().now() > deadline) return say("the program has ended with work still on the GPU");
  }
}

bool is_exiting() { return exiting; }

}  // namespace heddle::cuda
