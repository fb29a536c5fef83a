#pragma once

#include <driver_types.h>

#include <deque>
#include <optional>
#include <unordered_map>

#include "heddle/driver.h"
#include "platforms/cuda_host/core/streams.h"

namespace heddle::cuda {

// An event is a fence and, unless its timing is disabled, a stamp of the simulated time.
class Events {
 public:
  Events(Host& host, heddle_device* device, Streams& streams)
      : host_(host), device_(device), streams_(streams) {}

  cudaEvent_t create(unsigned flags);
  void destroy(cudaEvent_t handle);

  void record(cudaEvent_t handle, cudaStream_t stream);
  void hold_back(cudaStream_t stream, cudaEvent_t handle);
  void synchronize(cudaEvent_t handle);
  bool has_happened(cudaEvent_t handle);
  // Empty until both have happened.
  std::optional<float> milliseconds_between(cudaEvent_t start, cudaEvent_t end);

 private:
  struct Recording {
    heddle_fence fence{};
    const heddle_fence_record* stamp = nullptr;
  };

  struct Event {
    unsigned flags = 0;
    Recording last;
  };

  Event& find(cudaEvent_t handle);
  const heddle_fence_record* take_stamp();
  void retire(Recording& recording);

  Host& host_;
  heddle_device* device_;
  Streams& streams_;
  std::unordered_map<cudaEvent_t, Event> events_;
  std::deque<Recording> spare_stamps_;  // Each is free once its fence has been reached.
};

}  // namespace heddle::cuda
