// silicon PRESET [TEXT]: measures the GPU it runs on, and prints the preset's published figures
// beside it: all rows, those whose name contains TEXT, or with `gating` those that gate.
// Exits with 1 if a gating figure is missed or a kernel computes a wrong value.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <map>

#include "benchmarks.h"
#include "figures.h"

namespace silicon {
namespace {

constexpr double kTolerance = 0.10;

struct Method {
  const char* name;
  const char* unit;
  double (*measure)();
};

const std::map<Benchmark, Method> kMethods = {
    {kFmaLatency, {"FMA latency", "cycles", fma_latency}},
    {kSharedLatency, {"shared latency", "cycles", shared_latency}},
    {kL1Latency, {"L1 latency", "cycles", l1_latency}},
    {kL2Latency, {"L2 latency", "cycles", l2_latency}},
    {kFarL2Latency, {"L2 latency, 34 MiB", "cycles", far_l2_latency}},
    {kDramLatency, {"DRAM latency", "cycles", dram_latency}},
    {kSharedBandwidth, {"shared bandwidth", "B/cycle/SM", shared_bandwidth}},
    {kL1Bandwidth32, {"L1 bandwidth, 32-bit", "B/cycle/SM", l1_bandwidth<uint32_t>}},
    {kL1Bandwidth64, {"L1 bandwidth, 64-bit", "B/cycle/SM", l1_bandwidth<uint64_t>}},
    {kL2Bandwidth, {"L2 bandwidth", "GB/s", l2_bandwidth}},
    {kDramBandwidth, {"DRAM bandwidth, read", "GB/s", dram_bandwidth}},
    {kDramScaleBandwidth, {"DRAM bandwidth, A=B*c", "GB/s", dram_scale_bandwidth}},
};

int compare(const char* preset, const char* text) {
  std::map<Benchmark, double> measured;
  int misses = 0;
  for (const Figure& figure : kFigures) {
    const Method& method = kMethods.at(figure.benchmark);
    const bool gates = figure.role == kGates;
    const bool is_wanted =
        std::strcmp(text, "gating") == 0 ? gates : std::strstr(method.name, text) != nullptr;
    if (std::strcmp(figure.preset, preset) != 0 || !is_wanted) continue;
    if (measured.empty()) {
      std::printf("%-21s  %-10s  %8s  %8s  %7s  %-7s  %s\n", preset, "unit", "measured", "silicon",
                  "error", "gate", "card and source");
    }
    if (measured.count(figure.benchmark) == 0) measured[figure.benchmark] = method.measure();
    const double value = measured[figure.benchmark];
    const double error = value / figure.value - 1;
    const bool is_met = std::abs(error) <= kTolerance;
    misses += gates && !is_met ? 1 : 0;
    const int decimals = figure.value < 10 ? 2 : figure.value < 300 ? 1 : 0;
    const char* const verdict = is_met ? "met" : "MISSED";
    std::printf("%-21s  %-10s  %8.*f  %8.*f  %+6.1f%%  %-7s  %s\n", method.name, method.unit,
                decimals, value, decimals, figure.value, 100 * error, gates ? verdict : "-",
                figure.source);
    std::fflush(stdout);
  }
  if (measured.empty()) {
    std::fprintf(stderr, "silicon: there are no published figures for %s%s%s\n", preset,
                 *text != 0 ? " that match " : "", text);
    return 2;
  }
  return misses == 0 ? 0 : 1;
}

}  // namespace
}  // namespace silicon

int main(int argc, char** argv) {
  if (argc == 2 || argc == 3) return silicon::compare(argv[1], argc == 3 ? argv[2] : "");
  std::fputs("usage: silicon PRESET [TEXT]\n", stderr);
  return 2;
}
