#include <fmt/format.h>

#include <chrono>

#include "sc_models/config/keys.h"
#include "sc_models/observers/trace/trace.h"

namespace heddle {
namespace {

using HostClock = std::chrono::steady_clock;
using Stay = Residency::Stay;

Trace::Stamp stamp_of(uint64_t cycle, uint32_t sm, uint64_t launch) {
  return {cycle, Stream::kLiveness, {"sm", sm, sm}, launch};
}

Trace::Stamp stamp_of(const KernelEvent& kernel) {
  return {kernel.cycle(), Stream::kLiveness, {"dispatcher"}, kernel.statistics.launch};
}

std::string name_of(const Stay& stay, const Launches& launches) {
  const KernelEvent* const kernel = launches.find(stay.launch);
  return fmt::format("launch={} block={}", stay.launch,
                     kernel != nullptr ? block_name(stay.block, kernel->statistics.grid) : "?");
}

void print_start(Trace& trace, const Stay& stay) {
  const Trace::Stamp stamp = stamp_of(stay.start, stay.sm, stay.launch);
  if (!trace.wants(stamp)) return;
  const std::string name = name_of(stay, trace.gpu.launches);
  const Resources held = trace.gpu.residency().held(stay.sm, stay.start);
  const Resources has = Resources::of_sm(trace.gpu.config);
  trace.print(stamp,
              "occupy {} threads={} shared={} registers={} sm_threads={}/{} sm_shared={}/{} "
              "sm_registers={}/{} sm_blocks={}/{}",
              name, stay.needs.threads, stay.needs.shared_bytes, stay.needs.registers, held.threads,
              has.threads, held.shared_bytes, has.shared_bytes, held.registers, has.registers,
              held.blocks, has.blocks);
  trace.print(stamp, "start {} slot={} first_thread={} last_thread={}", name, stay.slot,
              stay.first_thread, stay.last_thread);
}

// Its figures are for all kernels so far.
class Progress {
 public:
  explicit Progress(Trace& trace) : trace_(trace) {}

  void print_if_due(const KernelEvent& kernel) {
    if (seconds_since(printed_at_) >= trace_.gpu.options.trace_period) print(kernel);
  }

  void end(const KernelEvent& kernel) {
    print(kernel);
    ended_instructions_ += kernel.statistics.thread_instructions;
  }

 private:
  static double seconds_since(HostClock::time_point time) {
    return std::chrono::duration<double>(HostClock::now() - time).count();
  }

  void print(const KernelEvent& kernel) {
    printed_at_ = HostClock::now();
    const uint64_t cycles = trace_.gpu.launches.busy_cycles();
    uint64_t instructions = ended_instructions_;
    for (const auto& [launch, running] : trace_.gpu.launches.running()) {
      instructions += running.statistics.thread_instructions;
    }
    const double seconds = seconds_since(began_at_);
    trace_.print(stamp_of(kernel),
                 "progress cycles={} instructions={} ipc={:.2f} instructions_per_second={:.0f} "
                 "cycles_per_second={:.0f} elapsed={:.3f}",
                 cycles, instructions,
                 static_cast<double>(instructions) / std::max<uint64_t>(cycles, 1),
                 instructions / seconds, cycles / seconds, seconds);
  }

  Trace& trace_;
  const HostClock::time_point began_at_ = HostClock::now();
  HostClock::time_point printed_at_ = began_at_;
  uint64_t ended_instructions_ = 0;
};

}  // namespace

void Trace::add_liveness() {
  Residency& residency = gpu.residency();
  subscriptions_.add(residency.started, [this](const Stay& stay) { print_start(*this, stay); });
  subscriptions_.add(residency.ended, [this](const Stay& stay) {
    print(stamp_of(stay.end, stay.sm, stay.launch), "{} {} slot={} cycles={}",
          stay.completed ? "finish" : "abandon", name_of(stay, gpu.launches), stay.slot,
          stay.end - stay.start);
  });
  subscriptions_.add(residency.emptied, [this](const Residency::Emptying& sm) {
    print(stamp_of(sm.cycle, sm.sm, sm.launch), "empty launch={}", sm.launch);
  });

  const auto progress = std::make_shared<Progress>(*this);
  subscriptions_.add(gpu.launches.launched, [this](const KernelEvent& kernel) {
    const KernelStatistics& launched = kernel.statistics;
    print(stamp_of(kernel), "kernel_start launch={} name={} grid=({}) block=({}) mode={} ring={}",
          launched.launch, launched.name, fmt::join(launched.grid, ","),
          fmt::join(launched.block, ","), mode_name(launched.mode), kernel.ring);
  });
  subscriptions_.add(gpu.launches.progressed,
                     [progress](const KernelEvent& kernel) { progress->print_if_due(kernel); });
  subscriptions_.add(gpu.launches.ended, [this, progress](const KernelEvent& kernel) {
    const KernelStatistics& total = kernel.statistics;
    print(stamp_of(kernel), "kernel_end launch={} name={} completed={} cycles={} instructions={}",
          total.launch, total.name, total.completed ? "yes" : "no", total.cycles,
          total.thread_instructions);
    progress->end(kernel);
  });
}

}  // namespace heddle
