#include "platforms/cuda_host/api/api.h"
#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/pools.h"
#include "platforms/cuda_host/core/streams.h"

using namespace heddle::cuda;

namespace {

Event& event_of(cudaEvent_t handle) {
  auto& event = find<Event>(handle);
  check(event.context.error());
  return event;
}

MarkerPtr stamp_of(cudaEvent_t handle) {
  Event& event = event_of(handle);
  require(event.marker() && !(event.flags & cudaEventDisableTiming),
          cudaErrorInvalidResourceHandle);
  return event.marker();
}

}  // namespace

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&](Context& context) {
    require(event != nullptr);
    *event = create<Event>(&context, context, flags).handle();
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return query([&] { destroy(event_of(event)); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  return on_stream(handle, [&](Stream& stream) {
    require(flags <= cudaEventRecordExternal);
    stream.record(event_of(event), flags == cudaEventRecordExternal);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  return on_stream(handle, [&](Stream& stream) {
    require(flags <= cudaEventWaitExternal);
    stream.await(event_of(event), flags == cudaEventWaitExternal);
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return query([&] {
    const MarkerPtr marker = event_of(event).marker();
    if (!marker) return;
    wait_for(marker);
    release_unused_memory(marker->context.device);
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return ask_if_ready([&] {
    const MarkerPtr marker = event_of(event).marker();
    return !marker || poll_for(marker);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return ask_if_ready([&] {
    require(milliseconds != nullptr);
    const MarkerPtr first = stamp_of(start);
    const MarkerPtr last = stamp_of(end);
    require(&first->context == &last->context, cudaErrorInvalidResourceHandle);
    if (!poll_for(first) || !poll_for(last)) return false;
    const auto nanoseconds = static_cast<int64_t>(last->time_ns() - first->time_ns());
    *milliseconds = static_cast<float>(static_cast<double>(nanoseconds) / 1e6);
    return true;
  });
}
