#include <algorithm>
#include <cstring>
#include <string>

#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/operations.h"

namespace heddle::cuda {
namespace {

// CU_LAUNCH_PARAM_END, _BUFFER_POINTER and _BUFFER_SIZE.
enum ExtraOption : uintptr_t { kEnd, kBuffer, kBufferBytes };

// A grid that is only partly resident could wait at its barrier for ever, so nothing outranks it.
constexpr int kCooperativePriority = kGreatestPriority - 1;

std::span<const char> buffer_of(void** extra) {
  const char* buffer = nullptr;
  size_t bytes = 0;
  for (; reinterpret_cast<uintptr_t>(extra[0]) != kEnd; extra += 2) {
    const auto option = reinterpret_cast<uintptr_t>(extra[0]);
    require(option == kBuffer || option == kBufferBytes);
    if (option == kBuffer) buffer = static_cast<const char*>(extra[1]);
    if (option == kBufferBytes) bytes = at(static_cast<size_t*>(extra[1]));
  }
  return {buffer, buffer ? bytes : 0};
}

heddle_launch_config config_of(const LaunchShape& shape) {
  return {.grid = {shape.grid.x, shape.grid.y, shape.grid.z},
          .block = {shape.block.x, shape.block.y, shape.block.z},
          .dynamic_shared_bytes = static_cast<uint32_t>(shape.dynamic_shared_bytes)};
}

uint64_t volume(const dim3& size) { return uint64_t{size.x} * size.y * size.z; }

void start(Launch& launch, Context& context, unsigned ring, int stream_priority) {
  Device& device = context.device;
  heddle_launch_config config = config_of(launch.shape);
  config.priority = -launch.priority.value_or(stream_priority);
  config.heap = context.heap;
  config.heap_bytes = context.heap != 0 ? context.settings.heap_bytes : 0;
  if (launch.is_cooperative) {
    config.priority = -kCooperativePriority;
    config.environment[1] = context.grid_workspace >> 32;
    config.environment[2] = static_cast<uint32_t>(context.grid_workspace);
    // Two such grids could each keep the other's blocks out.
    device.call(heddle_order_after, ring, device.last_cooperative_launch);
  }
  heddle_set_stack_limit(device.driver, context.settings.stack_bytes);
  device.call(heddle_launch, ring, launch.function().kernel, &config,
              launch.argument_pointers().data());
  if (launch.is_cooperative)
    device.call(heddle_insert_fence, ring, &device.last_cooperative_launch);
}

}  // namespace

Launch::Launch(Context& current, const void* kernel, const LaunchShape& size, void** arguments,
               void** extra)
    : key(kernel), shape(size) {
  const Function& found = current.modules.function(key);
  const heddle_kernel_reply& info = found.kernel->info;
  Context& context = found.module.context;
  function_handle = found.handle();

  require(shape.dynamic_shared_bytes <= found.max_dynamic_shared_bytes);
  const heddle_launch_config config = config_of(shape);
  check(error_of(heddle_check_launch(context.device.driver, found.kernel, &config)));
  require(!(arguments && extra) && (arguments || extra || info.parameter_count == 0));

  parameters.resize(info.parameter_bytes);
  const std::span<const char> buffer = extra ? buffer_of(extra) : std::span<const char>();
  for (uint32_t i = 0; i < info.parameter_count; ++i) {
    const auto [offset, bytes] = found.kernel->parameters[i];
    require(extra ? offset + bytes <= buffer.size() : arguments[i] != nullptr);
    std::memcpy(parameters.data() + offset, extra ? buffer.data() + offset : arguments[i], bytes);
  }
  if (info.flags & HEDDLE_KERNEL_USES_HEAP) context.provide_heap();
}

Function& Launch::function() const {
  return find<Function>(function_handle, cudaErrorInvalidDeviceFunction);
}

std::vector<void*> Launch::argument_pointers() {
  const heddle_kernel& kernel = *function().kernel;
  std::vector<void*> pointers(kernel.info.parameter_count);
  for (size_t i = 0; i < pointers.size(); ++i) {
    pointers[i] = parameters.data() + kernel.parameters[i].offset;
  }
  return pointers;
}

void Launch::make_cooperative() {
  Context& context = function().module.context;
  const uint64_t per_sm = function().occupancy(volume(shape.block), shape.dynamic_shared_bytes);
  require(volume(shape.grid) <= per_sm * context.device.info.sm_count,
          cudaErrorCooperativeLaunchTooLarge);
  context.provide_grid_workspace();
  is_cooperative = true;
}

void Launch::set_attribute(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
  switch (id) {
    case cudaLaunchAttributeCooperative:
      is_cooperative = false;
      if (value.cooperative) make_cooperative();
      return;
    case cudaLaunchAttributePriority:
      priority = std::clamp(value.priority, kGreatestPriority, 0);
      return;
    case cudaLaunchAttributeClusterDimension:
      if (value.clusterDim.x > 1 || value.clusterDim.y > 1 || value.clusterDim.z > 1) {
        refuse("cudaLaunchAttributeClusterDimension");
      }
      return;
    // These are hints.
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      return;
    default:
      refuse("launch attribute " + std::to_string(id));
  }
}

void enqueue(Queue& queue, Launch launch) {
  require(&launch.function().module.context == &queue.context, cudaErrorInvalidResourceHandle);
  queue.submit([&queue, launch = std::move(launch)](unsigned ring) mutable {
    start(launch, queue.context, ring, queue.priority);
  });
}

}  // namespace heddle::cuda
