#include "platforms/cuda_host/core/streams.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "platforms/cuda_host/core/failure.h"

namespace heddle::cuda {
namespace {

constexpr unsigned kLegacyRing = 0;
constexpr std::chrono::microseconds kPollStep{20};

}  // namespace

uintptr_t new_handle() {
  static uintptr_t last = 0x1000;  // Past the handles of the default streams.
  return last += 16;
}

bool poll(Host& host, heddle_device* device, heddle_fence fence) {
  heddle_result result = heddle_poll(device, fence);
  if (result == HEDDLE_NOT_READY) {
    host.sleep(kPollStep);
    result = heddle_poll(device, fence);
  }
  if (result == HEDDLE_NOT_READY) return false;
  check(result);
  return true;
}

cudaStream_t Streams::create(unsigned flags, int priority) {
  require(flags == cudaStreamDefault || flags == cudaStreamNonBlocking);
  const auto emptiest = std::min_element(rings_.begin() + 1, rings_.end(),
                                         [](Ring a, Ring b) { return a.streams < b.streams; });
  ++emptiest->streams;
  const Stream stream{static_cast<unsigned>(emptiest - rings_.begin()), flags,
                      std::clamp(priority, kGreatestPriority, 0), new_handle()};
  return streams_.emplace(reinterpret_cast<cudaStream_t>(stream.id), stream).first->first;
}

void Streams::destroy(cudaStream_t handle) {
  const auto stream = streams_.extract(handle);
  require(!stream.empty(), cudaErrorInvalidResourceHandle);
  --rings_[stream.mapped().ring].streams;
}

const Stream& Streams::find(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return legacy_;
  if (handle == cudaStreamPerThread) {
    cudaStream_t& own = per_thread_[std::this_thread::get_id()];
    if (!own) own = create(cudaStreamDefault, 0);
    handle = own;
  }
  const auto found = streams_.find(handle);
  require(found != streams_.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

void Streams::order(unsigned ring, unsigned after) {
  heddle_fence fence;
  check(heddle_insert_fence(device_, after, &fence));
  check(heddle_order_after(device_, ring, fence));
}

void Streams::order_legacy_after_others() {
  for (unsigned ring = 0; ring < rings_.size(); ++ring) {
    if (std::exchange(rings_[ring].blocks_legacy, false)) order(kLegacyRing, ring);
  }
}

unsigned Streams::ring_for_work(cudaStream_t handle) {
  const Stream& stream = find(handle);
  if (stream.ring == kLegacyRing) {
    order_legacy_after_others();
    for (Ring& ring : rings_) ring.behind_legacy = true;
  } else if (stream.flags != cudaStreamNonBlocking) {
    Ring& ring = rings_[stream.ring];
    if (std::exchange(ring.behind_legacy, false)) order(stream.ring, kLegacyRing);
    ring.blocks_legacy = true;
  }
  return stream.ring;
}

heddle_fence Streams::end_of(cudaStream_t handle) {
  const unsigned ring = find(handle).ring;
  if (ring == kLegacyRing) order_legacy_after_others();
  heddle_fence fence;
  check(heddle_insert_fence(device_, ring, &fence));
  return fence;
}

void Streams::synchronize(cudaStream_t handle) { check(heddle_wait(device_, end_of(handle))); }

void Streams::synchronize_all() { check(heddle_synchronize(device_)); }

bool Streams::is_idle(cudaStream_t handle) { return poll(host_, device_, end_of(handle)); }

}  // namespace heddle::cuda
