// Launches, and the other calls that take a stream.
#include <span>
#include <string>

#include "platforms/cuda_host/cudart/api.h"
#include "platforms/cuda_host/cudart/default_stream.h"

using namespace heddle::cudart;

namespace {

// Passes those that are hints, or that ask for nothing.
void check_attribute(const cudaLaunchAttribute& attribute) {
  const cudaLaunchAttributeValue& value = attribute.val;
  switch (attribute.id) {
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      return;
    case cudaLaunchAttributeCooperative:
      if (value.cooperative) heddle::cuda::refuse("cudaLaunchAttributeCooperative");
      return;
    case cudaLaunchAttributeClusterDimension:
      if (value.clusterDim.x > 1 || value.clusterDim.y > 1 || value.clusterDim.z > 1) {
        heddle::cuda::refuse("cudaLaunchAttributeClusterDimension");
      }
      return;
    default:
      heddle::cuda::refuse("launch attribute " + std::to_string(attribute.id));
  }
}

// A host function runs on the calling thread as soon as the stream's earlier work has finished.
// Leaving it for a later call would hang a program that waits for it without calling CUDA.
cudaError_t wait_for_host_function(cudaStream_t stream) {
  return call([&](Context& context) {
    context.streams.ring_for_work(or_default(stream));
    context.streams.synchronize(or_default(stream));
  });
}

}  // namespace

cudaError_t cudaLaunchKernel(const void* key, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return call([&](Context& context) {
    context.launch(key, {grid, block, shared_bytes, or_default(stream)}, arguments);
  });
}

extern "C" cudaError_t HEDDLE_STREAM_VARIANT(__cudaLaunchKernel)(cudaKernel_t kernel, dim3 grid,
                                                                 dim3 block, void** arguments,
                                                                 size_t shared_bytes,
                                                                 cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* key,
                                void** arguments) {
  return call([&](Context& context) {
    require(config && (config->attrs || config->numAttrs == 0));
    for (const auto& attribute : std::span(config->attrs, config->numAttrs))
      check_attribute(attribute);
    context.launch(
        key,
        {config->gridDim, config->blockDim, config->dynamicSmemBytes, or_default(config->stream)},
        arguments);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  if (!function) return remember(cudaErrorInvalidValue);
  const cudaError_t error = wait_for_host_function(stream);
  if (error == cudaSuccess) function(data);
  return error;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  if (!callback || flags != 0) return remember(cudaErrorInvalidValue);
  const cudaError_t error =
      call([&](Context& context) { context.streams.find(or_default(stream)); });
  if (error == cudaSuccess) callback(stream, wait_for_host_function(stream), data);
  return error;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&](Context& context) { context.streams.synchronize(or_default(stream)); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return ask_if_ready(
      [&](Context& context) { return context.streams.is_idle(or_default(stream)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call([&](Context& context) {
    require(flags == cudaEventWaitDefault);
    context.events.hold_back(or_default(stream), event);
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return call([&](Context& context) {
    require(flags == cudaEventRecordDefault);
    context.events.record(event, or_default(stream));
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call(
      [&](Context& context) { at(flags) = context.streams.find(or_default(stream)).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call(
      [&](Context& context) { at(priority) = context.streams.find(or_default(stream)).priority; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return call([&](Context& context) { at(id) = context.streams.find(or_default(stream)).id; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return call([&](Context& context) {
    context.streams.find(or_default(stream));
    at(device) = 0;
  });
}

// No capture can begin.
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call([&](Context& context) {
    context.streams.find(or_default(stream));
    at(status) = cudaStreamCaptureStatusNone;
  });
}

// Managed memory never moves and every stream can reach it, so these two are only checked.
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream) {
  return call([&](Context& context) {
    context.streams.find(or_default(stream));
    require(flags == 0 && location.type != cudaMemLocationTypeInvalid);
    if (location.type == cudaMemLocationTypeDevice) require_device(location.id);
    require_managed(context, pointer, bytes);
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes,
                                     unsigned flags) {
  return call([&](Context& context) {
    context.streams.find(or_default(stream));
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
            flags == cudaMemAttachSingle);
    require_managed(context, pointer, bytes);
  });
}
