#pragma once

#include <driver_types.h>

#include "heddle/driver.h"
#include "platforms/cuda_host/core/memory.h"
#include "platforms/cuda_host/core/streams.h"

namespace heddle::cuda {

// Where a copy or a fill is queued, and whether its call is one of CUDA's blocking ones.
struct Queueing {
  cudaStream_t stream;
  bool blocking;
};

class Transfers {
 public:
  Transfers(heddle_device* device, const Memory& memory, Streams& streams)
      : device_(device), memory_(memory), streams_(streams) {}

  void copy(void* destination, const void* source, const heddle_rows& rows, cudaMemcpyKind kind,
            Queueing queueing);
  void fill(void* destination, int byte, const heddle_rows& rows, Queueing queueing);

 private:
  MemoryKind kind_of(const void* pointer, uint64_t pitch, const heddle_rows& rows) const;

  heddle_device* device_;
  const Memory& memory_;
  Streams& streams_;
};

}  // namespace heddle::cuda
