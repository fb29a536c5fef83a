#pragma once

#include <driver_types.h>

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "platforms/cuda_host/core/device.h"
#include "platforms/cuda_host/core/modules.h"
#include "platforms/cuda_host/core/object.h"
#include "platforms/cuda_host/core/queue.h"

namespace heddle::cuda {

class Stream;

// Owns streams, events, modules and memory, and destroys them when it closes. A primary context
// keeps its handle and opens again.
class Context : public Object {
 public:
  struct Settings {
    size_t stack_bytes = HEDDLE_DEFAULT_STACK_LIMIT;
    size_t heap_bytes = size_t{8} << 20;
    // A program may read these back, but they change nothing in the model.
    cudaFuncCache cache = cudaFuncCachePreferNone;
    size_t printf_fifo_bytes = size_t{1} << 20;
    size_t sync_depth = 2;
    size_t pending_launches = 2048;
    size_t l2_fetch_bytes = 64;
    size_t persisting_l2_bytes = 0;
  };

  // What is left of a stream that was destroyed with work in it.
  struct Orphan {
    MarkerPtr end;
    bool blocks_legacy;
  };

  explicit Context(Device& gpu) : device(gpu), modules(*this) {}

  bool is_primary() const { return this == device.contexts.front().get(); }
  bool is_open() const { return is_open_; }
  // Changes whenever it closes.
  uint64_t life() const { return endings_.size(); }

  // Does nothing if it is open, or has an error.
  Context& open();
  // Finishes its work first.
  void close();
  // Closes it, but gives the managed variables of host code new memory.
  void reset();
  // For Device::reset, which frees the memory.
  void abandon();

  void set_flags(unsigned wanted);

  // What every call that needs the context returns, until it closes.
  cudaError_t error() const { return error_ != cudaSuccess ? error_ : device.fault; }
  // The same for a life that may have ended.
  cudaError_t error_in(uint64_t life) const {
    return life < endings_.size() ? endings_[life] : error();
  }
  void fail(cudaError_t cause);

  // Of the work in all its streams.
  std::vector<MarkerPtr> ends() const;
  // These wait for the work of all its streams. The second throws error().
  void finish();
  void synchronize();

  // Has `release` called in a later call, once the markers are reached, unless it closes first.
  void release_after(std::vector<MarkerPtr> markers, std::function<void()> release);
  void release_what_is_due();

  // The address of a record for the GPU to stamp.
  uint64_t lend_stamp(const MarkerPtr& marker);
  // These two are allocated for the first launch that needs them.
  void provide_heap();
  void provide_grid_workspace();

  Device& device;
  unsigned flags = cudaDeviceScheduleAuto;
  Settings settings;
  Modules modules;
  Stream* legacy_stream = nullptr;
  std::map<uint64_t, Stream*> per_thread_streams;
  std::vector<Stream*> streams;
  std::vector<Orphan> orphans;
  bool copies_between_devices = false;
  uint64_t heap = 0;
  uint64_t grid_workspace = 0;

 private:
  struct Pending {
    std::vector<MarkerPtr> markers;
    std::function<void()> release;
  };

  uint64_t allocate_with_clear_start(uint64_t bytes);

  bool is_open_ = false;
  std::vector<cudaError_t> endings_;
  cudaError_t error_ = cudaSuccess;
  std::vector<uint64_t> own_memory_;
  std::vector<const heddle_fence_record*> spare_stamps_;
  std::deque<MarkerPtr> stamped_;
  std::deque<Pending> pending_;
};

}  // namespace heddle::cuda
