// A testbench whose every access can be worked out on paper, and readers for what it leaves.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <vector>

#include "command_fixture.h"

namespace heddle::test {

// Launches 1 and 2 run `work`, and launch 3 runs `other` with one warp. Two SMs hold two blocks
// each.
constexpr uint64_t kBlocks = 6;
constexpr uint64_t kBlockThreads = 64;
constexpr uint64_t kThreads = kBlocks * kBlockThreads;
constexpr uint64_t kWarps = kThreads / 32;
constexpr uint64_t kBlockSharedBytes = 8192;

// Copies stay loosely timed until then, so the first kernel finds L2 empty.
constexpr const char* kCycleLevel = "--at-kernels 1- ";
constexpr const char* kEverything =
    "--profile p.gz --interval 100 --timeline t.json --vcd w.vcd --aerialvision av "
    "--gpgpusim-stats --trace all --trace-file trace --trace-period 0 --dump-at 1 ";

struct TraceLine {
  uint64_t cycle = 0;
  std::string stream, block, action, text;
  std::map<std::string, std::string> fields;

  uint64_t operator[](const std::string& key) const {
    return std::stoull(fields.at(key), nullptr, 0);
  }
};
using TraceLines = std::vector<TraceLine>;

TraceLines parse_trace(const std::string& text);
TraceLines with_action(TraceLines lines, const std::string& action);
std::vector<std::string> lines_of(const std::string& text);

class ObservedRun : public Command {
 protected:
  ObservedRun();

  // The command, less the testbench's name.
  static std::string command(const std::string& options);
  // These expect the testbench to pass in silence. The first returns stdout.
  std::string run(const std::string& options) const;
  TraceLines trace(const std::string& options) const;

  nlohmann::json kernels() const;
  uint64_t counter(size_t launch, const std::string& name) const;
  uint64_t counter_of_all(const std::string& name) const;
  std::vector<nlohmann::json> profile(const std::string& type = "") const;

  // The first line of the PTX that has this text.
  static uint64_t ptx_line(const std::string& text);
};

}  // namespace heddle::test
