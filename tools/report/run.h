// What is kept of one input. Its size is bounded, however long the run was.
// Counts are doubles, so that no file can make a sum overflow.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/gpu_config.h"

namespace heddle::report {

// Named sums. One that is absent is zero.
struct Counts {
  std::map<std::string, double, std::less<>> values;

  double operator[](std::string_view name) const;
  void add(const Counts& other);
};

// A counter's name, and the share of each SM or channel.
using Shares = std::map<std::string, std::vector<double>, std::less<>>;

struct Distribution {
  static constexpr size_t kBuckets = 65;

  double count = 0;
  double sum = 0;
  double maximum = 0;
  std::vector<double> buckets;  // Bucket b > 0 has the latencies from 2^(b-1) to 2^b - 1.

  void add(const Distribution& other);
};

constexpr std::array<std::string_view, 8> kStages = {
    "l1", "mmu", "crossbar_queue", "crossbar", "l2_queue", "l2", "memory", "reply"};

// The key is a position in kStages, an SM, a channel, or a channel times `dram.banks` plus a bank.
using Distributions = std::map<uint32_t, Distribution>;

struct Latency {
  Distribution all, sysmem;
  Distributions stages, sms, channels, banks;
};

// One or more samples in a row.
struct Interval {
  double cycles = 0;
  Counts counters;
  Shares sms, channels;

  void add(const Interval& other);
};

// What the GPU counted at cycle level while some kernels ran.
struct Activity {
  Interval total;
  double working_cycles = 0;  // Those after the launch latency.
  Latency latency;
  std::vector<Interval> timeline;  // Laid end to end, without the gaps between launches.
  double point_cycles = 0;         // A point of the timeline takes samples until it is this long.
  size_t reserved_points = 0;
};

enum Cost : uint8_t {
  kCycles,
  kWaited,
  kIssued,
  kWarpInstructions,
  kThreadInstructions,
  kActiveLanes,
  kDivergentBranches,
  kLostLanes,
  kGlobalAccesses,
  kGlobalSectors,
  kGlobalIdealSectors,
  kSharedAccesses,
  kSharedCycles,
  kSharedConflicts,
  kL2MissSectors,
  kTransactions,
  kLatencyCycles,
  kCostCount,
};

constexpr std::array<std::string_view, kCostCount> kCostNames = {"cycles",
                                                                 "waited",
                                                                 "issued",
                                                                 "warp_instructions",
                                                                 "thread_instructions",
                                                                 "active_lanes",
                                                                 "divergent_branches",
                                                                 "lost_lanes",
                                                                 "global_accesses",
                                                                 "global_sectors",
                                                                 "global_ideal_sectors",
                                                                 "shared_accesses",
                                                                 "shared_cycles",
                                                                 "shared_conflicts",
                                                                 "l2_miss_sectors",
                                                                 "transactions",
                                                                 "latency_cycles"};

using Costs = std::array<double, kCostCount>;

void add(Costs& sum, const Costs& costs);

struct Source {
  std::string path;
  std::string text;  // Empty if the file could not be read.
};

struct CodeRow {
  uint64_t ptx_line = 0;
  std::string text;
  uint64_t source = 0;  // 0 if it has none.
  uint64_t source_line = 0;
};

struct Shape {
  std::array<double, 3> grid{}, block{};
  double registers = 0;
  double shared_bytes = 0;
  Counts room;  // Blocks on one SM, by each resource. Empty if the input does not say.

  double blocks() const { return grid[0] * grid[1] * grid[2]; }
  double threads() const { return block[0] * block[1] * block[2]; }
};

// The cycles in which any of some launches ran. They are added in the order of their ends.
class Elapsed {
 public:
  void add(double start, double end);
  double cycles() const { return cycles_; }
  double last_end() const { return spans_.empty() ? 0 : spans_.back().second; }

 private:
  std::deque<std::pair<double, double>> spans_;  // The latest; no two overlap.
  double cycles_ = 0;
};

// All launches of one name in one mode.
struct Kernel {
  std::string name;
  bool is_cycle_level = false;
  double launches = 0;
  double cycles = 0;
  Elapsed elapsed;
  double warp_instructions = 0;
  double thread_instructions = 0;
  double stopped = 0;  // Launches that a fault, a reset or the cycle limit ended.
  double unended = 0;  // Launches whose end the input lacks.
  bool overlapped = false;
  bool shapes_differ = false;
  Shape shape;  // Of the longest launch.
  double longest = -1;
  Activity activity;
  std::map<uint64_t, std::vector<Costs>> costs;  // For each row of a code, by the code's id.
};

struct Run {
  std::string path;
  std::optional<GpuConfig> config;  // A statistics file has none.
  bool is_statistics = false;
  bool is_cut_off = false;
  bool lost_detail = false;  // Something did not fit the reader's memory.
  std::vector<Kernel> kernels;
  Activity activity;  // Of all kernels.
  Elapsed elapsed;
  std::map<uint64_t, Source> sources;
  std::map<uint64_t, std::vector<CodeRow>> codes;
};

}  // namespace heddle::report
