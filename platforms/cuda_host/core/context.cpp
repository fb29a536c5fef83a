#include "platforms/cuda_host/core/context.h"

#include <algorithm>

#include "platforms/cuda_host/core/failure.h"

namespace heddle::cuda {
namespace {

constexpr uint64_t kWarpThreads = 32;
constexpr uint64_t kRegisterGranule = 256;  // A warp gets its registers in units of this.

uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace

Context::Context(Host& host, heddle_device* device, const Registry& registry)
    : info(*heddle_get_info(device)),
      modules(device, registry),
      memory(host, device),
      streams(host, device),
      events(host, device, streams),
      transfers(device, memory, streams),
      device_(device) {
  // Many programs read a little below an array and ignore the value. This keeps that as harmless
  // for the first allocation as for the later ones. A GPU too small for it does without.
  uint64_t below_first_allocation = 0;
  heddle_alloc(device, HEDDLE_LARGE_PAGE_BYTES, &below_first_allocation);
}

void Context::launch(const void* key, const LaunchShape& shape, void** arguments) {
  const Function& function = modules.function(key);
  require(shape.dynamic_shared_bytes <= function.max_dynamic_shared_bytes);
  const heddle_launch_config config = {
      .grid = {shape.grid.x, shape.grid.y, shape.grid.z},
      .block = {shape.block.x, shape.block.y, shape.block.z},
      .dynamic_shared_bytes = static_cast<uint32_t>(shape.dynamic_shared_bytes)};
  check(heddle_launch(device_, streams.ring_for_work(shape.stream), function.kernel, &config,
                      arguments));
}

unsigned Context::occupancy(const Function& function, unsigned threads,
                            size_t dynamic_shared_bytes) const {
  const heddle_kernel_reply& kernel = function.kernel->info;
  if (threads > kernel.max_threads || dynamic_shared_bytes > function.max_dynamic_shared_bytes) {
    return 0;
  }
  const uint64_t warps = round_up(threads, kWarpThreads) / kWarpThreads;
  const uint64_t registers = warps * round_up(kernel.registers * kWarpThreads, kRegisterGranule);
  const uint64_t shared =
      kernel.shared_bytes + dynamic_shared_bytes + info.block_reserved_shared_bytes;

  uint64_t blocks =
      std::min<uint64_t>(info.sm_max_blocks, info.sm_max_threads / kWarpThreads / warps);
  // As in the GPU, neither the estimate of registers nor rounding keeps out the first block.
  if (registers > 0)
    blocks = std::min(blocks, std::max<uint64_t>(1, info.sm_registers / registers));
  if (shared > 0) {
    blocks = std::min(
        blocks, std::max<uint64_t>(1, info.sm_shared_bytes / round_up(shared, kSharedGranule)));
  }
  return blocks;
}

size_t Context::stack_limit() const { return heddle_get_stack_limit(device_); }

void Context::set_stack_limit(size_t bytes) {
  require(bytes <= HEDDLE_MAX_STACK_LIMIT);
  check(heddle_set_stack_limit(device_, round_up(bytes, 16)));
}

}  // namespace heddle::cuda
