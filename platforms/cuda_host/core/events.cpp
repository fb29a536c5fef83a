#include "platforms/cuda_host/core/events.h"

#include "platforms/cuda_host/core/failure.h"

namespace heddle::cuda {

cudaEvent_t Events::create(unsigned flags) {
  require((flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess)) == 0);
  require(!(flags & cudaEventInterprocess) || (flags & cudaEventDisableTiming));
  return events_.emplace(reinterpret_cast<cudaEvent_t>(new_handle()), Event{flags}).first->first;
}

void Events::destroy(cudaEvent_t handle) {
  retire(find(handle).last);
  events_.erase(handle);
}

Events::Event& Events::find(cudaEvent_t handle) {
  const auto found = events_.find(handle);
  require(found != events_.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

const heddle_fence_record* Events::take_stamp() {
  if (spare_stamps_.empty() || heddle_poll(device_, spare_stamps_.front().fence) != HEDDLE_OK) {
    void* page = nullptr;
    uint64_t address = 0;
    check(heddle_alloc_host(device_, HEDDLE_PAGE_BYTES, &page, &address));
    for (size_t i = 0; i < HEDDLE_PAGE_BYTES / sizeof(heddle_fence_record); ++i) {
      spare_stamps_.push_front({.stamp = static_cast<heddle_fence_record*>(page) + i});
    }
  }
  const heddle_fence_record* stamp = spare_stamps_.front().stamp;
  spare_stamps_.pop_front();
  return stamp;
}

void Events::retire(Recording& recording) {
  if (recording.stamp) spare_stamps_.push_back(recording);
  recording = {};
}

void Events::record(cudaEvent_t handle, cudaStream_t stream) {
  Event& event = find(handle);
  const unsigned ring = streams_.ring_for_work(stream);
  // An earlier recording may still be queued, so this one gets a stamp of its own.
  retire(event.last);
  if (!(event.flags & cudaEventDisableTiming)) {
    event.last.stamp = take_stamp();
    check(heddle_stamp(device_, ring, reinterpret_cast<uintptr_t>(event.last.stamp), 1));
  }
  check(heddle_insert_fence(device_, ring, &event.last.fence));
}

void Events::hold_back(cudaStream_t stream, cudaEvent_t handle) {
  const heddle_fence fence = find(handle).last.fence;
  check(heddle_order_after(device_, streams_.ring_for_work(stream), fence));
}

void Events::synchronize(cudaEvent_t handle) {
  check(heddle_wait(device_, find(handle).last.fence));
}

bool Events::has_happened(cudaEvent_t handle) {
  return poll(host_, device_, find(handle).last.fence);
}

std::optional<float> Events::milliseconds_between(cudaEvent_t start, cudaEvent_t end) {
  const heddle_fence_record* first = find(start).last.stamp;
  const heddle_fence_record* second = find(end).last.stamp;
  require(first && second, cudaErrorInvalidResourceHandle);
  if (!has_happened(start) || !has_happened(end)) return std::nullopt;
  const auto nanoseconds = static_cast<int64_t>(second->time_ns - first->time_ns);
  return static_cast<float>(static_cast<double>(nanoseconds) / 1e6);
}

}  // namespace heddle::cuda
