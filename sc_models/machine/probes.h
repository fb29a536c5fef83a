// What the blocks publish. Subscribers must not wait, or schedule anything: even an event that
// does nothing could change the order in which SystemC runs the others.
#pragma once

#include <span>

#include "heddle/observer.h"
#include "ptx_frontend/grid.h"
#include "sc_models/machine/counters.h"
#include "sc_models/machine/occupancy.h"
#include "sc_models/machine/request.h"
#include "sc_models/machine/signal.h"

namespace heddle {

// Every cycle here is one of the SM clock.

struct CommandEvent {
  uint64_t cycle;
  uint32_t ring;
  uint32_t opcode;
  std::span<const uint8_t> packet;  // Unchecked, so it may be too short.
};

struct CopyEvent {
  uint64_t start_cycle;
  uint64_t cycle;
  uint32_t ring;
  uint64_t bytes;
  bool is_fill;
  bool from_system;
  bool to_system;
};

struct KernelEvent {
  const KernelStatistics& statistics;
  ptx::Grid& grid;         // A subscriber may add a Watcher to it, when it is launched.
  const Resources& needs;  // Of each block.
  uint32_t ring;

  uint64_t cycle() const { return statistics.start_cycle + statistics.cycles; }
};

// Loosely timed, they come in the order of the host's work, and their cycles are estimates.
struct BlockEvent {
  uint64_t cycle;
  uint32_t sm;
  uint64_t launch;
  uint64_t block;
  bool completed = false;
  // Among the SM's warps, at cycle level. A block takes the free ones between them, going round.
  uint32_t first_warp = kNone;
  uint32_t last_warp = kNone;
};

struct WarpEvent {
  uint64_t cycle;
  uint32_t sm;
  uint32_t warp;  // Among the SM's.
  uint64_t launch;
  uint64_t block;
  uint32_t warp_in_block;
};

// Why a warp cannot issue. The first three end at a known cycle.
enum class Wait : uint8_t { kDependency, kFetch, kSleep, kMemory, kBarrier };
inline constexpr std::array kWaitNames = {"dependency", "fetch", "sleep", "memory", "barrier"};

struct IssueEvent : WarpEvent {
  uint32_t position;
  uint64_t others_ready;  // A bit for each of its scheduler's warps.
};

struct WaitEvent : WarpEvent {
  Wait reason;
  uint64_t until;  // For the first three reasons.
};

struct StepEvent : WarpEvent {
  const ptx::StepInfo& step;
  ptx::LaneMask lanes;
  uint32_t lane_count;
  uint32_t warp_instructions;
  uint32_t thread_instructions;
  bool splits;
};

struct ScoreboardEvent : WarpEvent {
  enum Change : uint8_t { kReserveUntil, kReserveForLoad, kRelease };

  const ptx::StepInfo& step;
  Change change;
  uint64_t ready;
};

struct AccessEvent : WarpEvent {
  uint32_t position;
  uint32_t sectors = 0;
  uint32_t ideal_sectors = 0;
  uint32_t bank_cycles = 0;
  uint32_t bank_conflicts = 0;
};

// What a warp has been waiting for is over.
struct WakeEvent : WarpEvent {
  uint32_t position;  // Of the load or the fence; kNone for the warp's latest instruction.
};

struct RequestEvent {
  // In a cache, it is a miss if any sector is, and a merge if any is on its way already.
  enum Action : uint8_t { kMove, kIssue, kHit, kMerge, kMiss, kPass, kBlocked, kReply };

  uint64_t cycle;
  Place place;
  const Request& request;
  Action action;
  uint32_t missed_sectors;  // In L2.
};

struct FindingEvent {
  const ptx::Grid& grid;
  uint64_t block;
  uint32_t thread;
  std::string_view text;
};

struct DramEvent {
  enum Command : uint8_t { kActivate, kPrecharge, kRead, kWrite, kRefresh };

  uint64_t cycle;
  uint32_t channel;
  Command command;
  uint32_t bank = kNone;
  uint64_t row = 0;
  uint64_t address = 0;
  uint64_t bytes = 0;
};

struct AllocationEvent;
struct DebugAccess;

struct Probes {
  CounterBank counters;
  DebugAccess* debug = nullptr;

  // The GPU is about to act in this cycle, or is acting in it.
  Signal<uint64_t> time;
  Signal<CommandEvent> command_started, command_ended;
  Signal<CopyEvent> copied;
  Signal<AllocationEvent> allocation;
  // From a checker, in the words that it prints, while the thread is at the instruction.
  Signal<FindingEvent> found;
  Signal<KernelEvent> kernel_launched, kernel_progressed, kernel_ended;
  Signal<BlockEvent> block_started, block_ended;

  // Only at cycle level.
  Signal<WarpEvent> warp_started;
  Signal<IssueEvent> issued;
  Signal<WaitEvent> waits;
  Signal<StepEvent> stepped;
  Signal<ScoreboardEvent> scoreboard;
  Signal<AccessEvent> accessed;
  Signal<WakeEvent> woke;
  // A reply has reached an SM, or L2 has missed. Requests are followed only if this has
  // subscribers.
  Signal<RequestEvent> request_outcome;
  Signal<RequestEvent> request_moved;  // Every other event of theirs.
  Signal<DramEvent> dram;

  // Each adds what its block holds.
  std::vector<std::function<void(std::vector<BlockState>&)>> state_reporters;
};

}  // namespace heddle
