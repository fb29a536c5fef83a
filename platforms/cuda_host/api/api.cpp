#include "platforms/cuda_host/api/api.h"

#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/runtime.h"
#include "platforms/cuda_host/core/streams.h"

namespace heddle::cuda {
namespace {

thread_local bool default_is_per_thread = false;

}  // namespace

PerThreadDefault::PerThreadDefault() { default_is_per_thread = true; }

PerThreadDefault::~PerThreadDefault() { default_is_per_thread = false; }

Context& working_context() {
  Context& context = current_context();
  check(context.error());
  return context;
}

Stream& stream_of(cudaStream_t handle) {
  if (!handle) handle = default_is_per_thread ? cudaStreamPerThread : cudaStreamLegacy;
  if (handle == cudaStreamLegacy) return *working_context().legacy_stream;
  if (handle == cudaStreamPerThread) return Stream::of_this_thread(working_context());
  auto& stream = find<Stream>(handle);
  check(stream.context.error());
  return stream;
}

cudaError_t query(Body<void> body) { return remember(enter(body)); }

cudaError_t call(Body<void, Context&> body) {
  return query([&] { body(working_context()); });
}

cudaError_t on_stream(cudaStream_t handle, Body<void, Stream&> body) {
  return query([&] { body(stream_of(handle)); });
}

cudaError_t ask_if_ready(Body<bool> body) {
  bool is_ready = false;
  const cudaError_t error = query([&] { is_ready = body(); });
  return error == cudaSuccess && !is_ready ? cudaErrorNotReady : error;
}

}  // namespace heddle::cuda
