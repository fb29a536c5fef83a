#pragma once

#include <driver_types.h>

#include <array>
#include <cstdint>
#include <thread>
#include <unordered_map>

#include "heddle/driver.h"
#include "platforms/host/host.h"

namespace heddle::cuda {

// Handles are numbers that are never used twice, so a stale one is always refused.
uintptr_t new_handle();

// Whether the GPU has reached the fence. If not, it gets a fixed step of time in which to do so.
bool poll(Host& host, heddle_device* device, heddle_fence fence);

struct Stream {
  unsigned ring = 0;
  unsigned flags = cudaStreamDefault;
  int priority = 0;
  uintptr_t id = 0;
};

// Maps streams onto rings. The legacy stream has a ring to itself. When the others outnumber the
// rings they share, which orders their work more than CUDA asks but never less.
class Streams {
 public:
  static constexpr int kGreatestPriority = -5;

  Streams(Host& host, heddle_device* device) : host_(host), device_(device) {}

  cudaStream_t create(unsigned flags, int priority);
  void destroy(cudaStream_t handle);
  const Stream& find(cudaStream_t handle);

  // The ring on which to queue the stream's next work, made to wait for all that must come first.
  unsigned ring_for_work(cudaStream_t handle);

  void synchronize(cudaStream_t handle);
  void synchronize_all();
  bool is_idle(cudaStream_t handle);

 private:
  struct Ring {
    unsigned streams = 0;
    bool blocks_legacy = false;  // It has work that the legacy stream is not yet ordered after.
    bool behind_legacy = false;  // The reverse.
  };

  heddle_fence end_of(cudaStream_t handle);
  void order(unsigned ring, unsigned after);
  void order_legacy_after_others();

  Host& host_;
  heddle_device* device_;
  const Stream legacy_{.id = new_handle()};
  std::unordered_map<cudaStream_t, Stream> streams_;
  std::unordered_map<std::thread::id, cudaStream_t> per_thread_;
  std::array<Ring, HEDDLE_USER_RINGS> rings_;
};

}  // namespace heddle::cuda
