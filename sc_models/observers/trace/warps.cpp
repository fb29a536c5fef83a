// The streams that follow warps: scheduler, scoreboard and instructions.
#include <fmt/format.h>

#include "sc_models/observers/trace/trace.h"

namespace heddle {
namespace {

Trace::Stamp stamp_of(const WarpEvent& warp, Stream stream) {
  return {warp.cycle, stream, {"sm", warp.sm, warp.sm}, warp.launch};
}

const ptx::Listing::Row& row_of(Trace& trace, const WarpEvent& warp, uint32_t position) {
  Launches& launches = trace.gpu.launches;
  return launches.code_of(*launches.find(warp.launch)).listing.at(position);
}

void print_issue(Trace& trace, const IssueEvent& event) {
  const Trace::Stamp stamp = stamp_of(event, Stream::kScheduler);
  if (!trace.wants(stamp)) return;
  const uint32_t schedulers = trace.gpu.config.sm.schedulers;
  std::vector<uint32_t> others;
  for (uint64_t ready = event.others_ready; ready != 0; ready &= ready - 1)
    others.push_back(std::countr_zero(ready) * schedulers + event.warp % schedulers);
  trace.print(stamp, "issue scheduler={} warp={} ptx_line={} also_ready=({})",
              event.warp % schedulers, event.warp, row_of(trace, event, event.position).ptx_line,
              fmt::join(others, ","));
}

void print_wait(Trace& trace, const WaitEvent& event) {
  trace.print(stamp_of(event, Stream::kScheduler), "wait scheduler={} warp={} reason={}{}",
              event.warp % trace.gpu.config.sm.schedulers, event.warp,
              kWaitNames[static_cast<size_t>(event.reason)],
              event.reason < Wait::kMemory ? fmt::format(" until={}", event.until) : "");
}

void print_scoreboard(Trace& trace, const ScoreboardEvent& event) {
  const Trace::Stamp stamp = stamp_of(event, Stream::kScoreboard);
  if (!trace.wants(stamp)) return;
  const ptx::StepInfo& step = event.step;
  trace.print(
      stamp, "{} warp={} registers=({}) ptx_line={} ready={}",
      event.change == ScoreboardEvent::kRelease ? "release" : "reserve", event.warp,
      fmt::join(step.registers, step.registers + step.result_count, ","),
      row_of(trace, event, step.position).ptx_line,
      event.change == ScoreboardEvent::kReserveForLoad ? "reply" : std::to_string(event.ready));
}

void print_step(Trace& trace, const StepEvent& event) {
  const Trace::Stamp stamp = stamp_of(event, Stream::kInstructions);
  if (!event.step.takes_issue_slot() || !trace.wants(stamp)) return;
  const ptx::Listing::Row& row = row_of(trace, event, event.step.position);
  const std::string source =
      row.source_line != 0 ? fmt::format("  // {}:{}", row.source_file, row.source_line) : "";
  trace.print(
      stamp,
      "execute warp={} launch={} block={} warp_in_block={} lanes={:#010x} ptx_line={} | {}{}",
      event.warp, event.launch,
      block_name(event.block, trace.gpu.launches.find(event.launch)->statistics.grid),
      event.warp_in_block, event.lanes, row.ptx_line, row.text, source);
}

}  // namespace

void Trace::add_warp_streams() {
  const auto add = [this](Stream stream, auto& signal, auto print_event) {
    if (selection.has(stream))
      subscriptions_.add(signal,
                         [this, print_event](const auto& event) { print_event(*this, event); });
  };
  add(Stream::kScheduler, gpu.probes.issued, print_issue);
  add(Stream::kScheduler, gpu.probes.waits, print_wait);
  add(Stream::kScoreboard, gpu.probes.scoreboard, print_scoreboard);
  add(Stream::kInstructions, gpu.probes.stepped, print_step);
}

}  // namespace heddle
