#include "sc_models/observers/sampler.h"

#include <utility>

namespace heddle {

Sampler::Sampler(Probes& probes, Launches& launches, const GpuConfig& config, uint64_t interval)
    : counters_(probes.counters),
      addresses_(config),
      interval_(interval),
      earlier_{counters_.sms, counters_.partitions},
      sample_(config),
      whole_run_(config) {
  subscriptions_.add(probes.time, [this](uint64_t cycle) { reach(cycle); });
  subscriptions_.add(probes.request_outcome, [this](const RequestEvent& event) {
    if (event.request.stage == Stage::kDone) measure(event);
  });
  subscriptions_.add(launches.launched, this, &Sampler::launch);
  subscriptions_.add(launches.ended, this, &Sampler::end);
}

// No block has acted since the interval ended, so the counters are still as they were then.
void Sampler::reach(uint64_t cycle) {
  for (; cycle >= due_ && running_ != 0; due_ += interval_) close(due_);
}

void Sampler::read_counters(uint64_t cycle) {
  counters_.update(cycle);
  const Counters total_before = earlier_.total();
  const auto read = [](const std::vector<Counters>& present, std::vector<Counters>& earlier,
                       std::vector<Counters>& rise) {
    for (size_t i = 0; i < present.size(); ++i) rise[i] = present[i] - earlier[i];
    earlier = present;
  };
  read(counters_.sms, earlier_.sms, sample_.sms);
  read(counters_.partitions, earlier_.partitions, sample_.partitions);
  earlier_.others = counters_.others;
  sample_.total = earlier_.total() - total_before;
  sample_.start = std::exchange(sample_.end, cycle);
}

void Sampler::close(uint64_t cycle) {
  read_counters(cycle);
  if (sample_.total.values != Counters().values) sampled(sample_);
  sample_.latency.clear();
}

void Sampler::launch(const KernelEvent& kernel) {
  if (kernel.statistics.mode != Mode::kCycleLevel) return;
  if (running_++ != 0) return close(kernel.cycle());
  read_counters(kernel.cycle());
  due_ = kernel.cycle() + interval_;
}

void Sampler::end(const KernelEvent& kernel) {
  if (kernel.statistics.mode != Mode::kCycleLevel) return;
  stop(kernel.cycle());
  --running_;
}

void Sampler::stop(uint64_t cycle) {
  if (running_ == 0) return;
  reach(cycle);
  close(cycle);
}

void Sampler::measure(const RequestEvent& event) {
  if (running_ == 0) return;
  const Request& reply = event.request;
  uint32_t bank = kNone;
  if (reply.partition != kNone && !reply.is_system) {
    bank = reply.partition * whole_run_.banks_per_channel +
           addresses_.row_of(addresses_.in_channel(addresses_.place_of(reply.address))).bank;
  }
  sample_.latency.add(reply, bank);
  whole_run_.add(reply, bank);
}

}  // namespace heddle
