#pragma once

#include "sc_models/observers/latency.h"
#include "sc_models/observers/launches.h"

namespace heddle {

// What happened from cycle `start` up to `end`.
struct Sample {
  explicit Sample(const GpuConfig& config)
      : sms(config.sm.count), partitions(config.memory.channels), latency(config) {}

  uint64_t start = 0;
  uint64_t end = 0;
  Counters total;
  std::vector<Counters> sms;
  std::vector<Counters> partitions;
  Latencies latency;
};

// Divides the time in which cycle-level kernels run into intervals. A launch or the end of a
// kernel closes one early, so that samples add up to each kernel's counters.
class Sampler {
 public:
  Sampler(Probes& probes, Launches& launches, const GpuConfig& config, uint64_t interval);

  Signal<Sample> sampled;

  const Latencies& whole_run() const { return whole_run_; }
  // The start of the next sample.
  uint64_t open_since() const { return sample_.end; }
  // For a simulation that stops in the middle of a kernel.
  void stop(uint64_t cycle);

 private:
  void reach(uint64_t cycle);
  void read_counters(uint64_t cycle);
  void close(uint64_t cycle);
  void launch(const KernelEvent& kernel);
  void end(const KernelEvent& kernel);
  void measure(const RequestEvent& event);

  const CounterBank& counters_;
  const AddressMap addresses_;
  const uint64_t interval_;
  unsigned running_ = 0;
  uint64_t due_ = 0;
  CounterBank earlier_;
  Sample sample_;
  Latencies whole_run_;
  Subscriptions subscriptions_;
};

}  // namespace heddle
