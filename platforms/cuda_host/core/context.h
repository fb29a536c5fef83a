#pragma once

#include <driver_types.h>

#include <cstddef>

#include "heddle/driver.h"
#include "platforms/cuda_host/core/events.h"
#include "platforms/cuda_host/core/memory.h"
#include "platforms/cuda_host/core/modules.h"
#include "platforms/cuda_host/core/streams.h"
#include "platforms/cuda_host/core/transfers.h"

namespace heddle::cuda {

// A block gets its shared memory in units of this.
constexpr uint32_t kSharedGranule = 256;

struct LaunchShape {
  dim3 grid;
  dim3 block;
  size_t dynamic_shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

// Everything on the device that a reset destroys.
class Context {
 public:
  // Settings that a program may read back, but that change nothing in the model.
  struct Hints {
    unsigned device_flags = cudaDeviceScheduleAuto;
    cudaFuncCache cache = cudaFuncCachePreferNone;
    size_t printf_fifo_bytes = size_t{1} << 20;
    size_t malloc_heap_bytes = size_t{8} << 20;
    size_t sync_depth = 2;
    size_t pending_launches = 2048;
    size_t l2_fetch_bytes = 64;
  };

  Context(Host& host, heddle_device* device, const Registry& registry);

  void launch(const void* key, const LaunchShape& shape, void** arguments);
  // How many blocks one SM can hold.
  unsigned occupancy(const Function& function, unsigned threads, size_t dynamic_shared_bytes) const;

  size_t stack_limit() const;
  void set_stack_limit(size_t bytes);

  const heddle_device_info& info;
  Hints hints;
  Modules modules;
  Memory memory;
  Streams streams;
  Events events;
  Transfers transfers;

 private:
  heddle_device* device_;
};

}  // namespace heddle::cuda
