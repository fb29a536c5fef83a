// Decides when simulated time passes, and who may call.
#pragma once

#include <functional>
#include <memory>

#include "platforms/cuda_host/core/body.h"

namespace heddle::cuda {

class Queue;

// Held through each API call. Threads get it in the order in which they asked.
class CallLock {
 public:
  CallLock();
  CallLock(const CallLock&) = delete;
  ~CallLock();
};

// These two simulate, and let other threads make calls meanwhile. So any object but a Device, a
// Context or a Marker may be gone afterwards.
void wait_until(Body<bool> condition);
// Gives a condition that is false one short step of time in which to become true.
bool poll(Body<bool> condition);

// Has the queue's backlog worked off as that becomes possible.
void watch(std::shared_ptr<Queue> queue);

// A function of the program's, which runs on a thread of its own.
struct HostJob;
std::shared_ptr<HostJob> expect_host_job();
// Starts it, unless it has started, and says whether it has returned.
bool run_host_job(const std::shared_ptr<HostJob>& job, std::function<void()> function);

// From now on the GPUs also run between calls.
void run_freely();

// Finishes the work that needs nothing more of the program, whose memory and threads may be gone.
void finish_for_exit();
bool is_exiting();

}  // namespace heddle::cuda
