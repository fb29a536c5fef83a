// The calls on streams and events that do not depend on which stream is the default.
#include <optional>

#include "platforms/cuda_host/cudart/api.h"

using namespace heddle::cudart;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([&](Context& context) {
    require(stream != nullptr);
    *stream = context.streams.create(flags, priority);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithPriority(stream, cudaStreamDefault, 0);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&](Context& context) { context.streams.destroy(stream); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&](Context& context) {
    require(event != nullptr);
    *event = context.events.create(flags);
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&](Context& context) { context.events.destroy(event); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&](Context& context) { context.events.synchronize(event); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return ask_if_ready([&](Context& context) { return context.events.has_happened(event); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return ask_if_ready([&](Context& context) {
    require(milliseconds != nullptr);
    const std::optional<float> elapsed = context.events.milliseconds_between(start, end);
    if (elapsed) *milliseconds = *elapsed;
    return elapsed.has_value();
  });
}
