#pragma once

#include <array>
#include <bitset>
#include <vector>

#include "heddle/monitor.h"
#include "sc_models/config/kernel_selection.h"

namespace heddle {

enum class Stream : uint8_t {
  kLiveness,
  kCommands,
  kScheduler,
  kScoreboard,
  kInstructions,
  kMemory,
  kCrossbar,
  kL2,
  kDram,
  kState,  // Only a dump writes to it.
};
inline constexpr std::array kStreamNames = {"liveness",     "commands", "scheduler", "scoreboard",
                                            "instructions", "memory",   "crossbar",  "l2",
                                            "dram",         "state"};

// Numbers and ranges, such as "0,4-7,12-". An empty one contains every number.
class NumberList {
 public:
  struct Range {
    uint64_t first;
    uint64_t last;
  };

  // Throws ConfigError, whose message starts with `option`.
  NumberList(const char* option, const std::string& text);

  bool contains(uint64_t number) const;
  const std::vector<Range>& ranges() const { return ranges_; }

 private:
  std::vector<Range> ranges_;
};

// What the options ask of a trace. Both functions throw ConfigError.
struct TraceSelection {
  explicit TraceSelection(const MonitorOptions& options);
  void check_against(uint32_t sm_count, uint32_t partition_count) const;

  bool has(Stream stream) const { return streams[static_cast<size_t>(stream)]; }
  bool needs_cycle_level() const {
    return (streams >> static_cast<size_t>(Stream::kScheduler)).any();
  }

  std::bitset<kStreamNames.size()> streams;
  NumberList sms;
  NumberList partitions;
  NumberList cycles;
  KernelSelection kernels;
  std::vector<uint64_t> dumps;  // The latest first.
};

}  // namespace heddle
