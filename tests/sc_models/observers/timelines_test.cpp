#include <algorithm>

#include "observed_run.h"

namespace heddle::test {
namespace {

using nlohmann::json;

constexpr double kCyclesPerMicrosecond = 1380;

class Timelines : public ObservedRun, public testing::WithParamInterface<const char*> {
 protected:
  TraceLines record(const std::string& options) const {
    return trace(fmt::format("--mode {} --trace liveness {}", GetParam(), options));
  }
};

TEST_P(Timelines, PerfettosHasStreamsCopiesKernelsAndBlocks) {
  const TraceLines finishes = with_action(record("--timeline t.json"), "finish");
  std::map<int, std::string> processes, tracks;
  std::map<int, double> track_free_at;
  std::vector<json> edges, blocks;
  uint64_t uploaded = 0;
  for (const json& event : json::parse(folder_.read("t.json"))) {
    if (event["name"] == "process_name") processes[event["pid"]] = event["args"]["name"];
    if (event["name"] == "thread_name") tracks[event["tid"]] = event["args"]["name"];
    if (event["name"] == "copy host to device") uploaded += event["args"]["bytes"].get<uint64_t>();
    if (event["ph"] == "B" || event["ph"] == "E") {
      if (event["name"] != "wait") edges.push_back(event);
    } else if (event["ph"] == "X") {
      // Perfetto drops a slice that overlaps another on its track.
      const double start = event["ts"];
      EXPECT_GE(start + 1e-6,
                std::exchange(track_free_at[event["tid"]], start + event["dur"].get<double>()));
      if (event["args"].contains("block")) blocks.push_back(event);
    }
  }
  EXPECT_GE(uploaded, 4 * 12288);
  ASSERT_EQ(edges.size(), 2 * 3);
  for (size_t i = 0; i < 3; ++i) {
    const json kernel = kernels()[i];
    EXPECT_EQ(edges[2 * i]["name"], kernel["name"]);
    EXPECT_EQ(processes[edges[2 * i]["pid"]], "gpu streams");
    EXPECT_NEAR(edges[2 * i]["ts"].get<double>() * kCyclesPerMicrosecond, kernel["start_cycle"], 2);
    EXPECT_NEAR((edges[2 * i + 1]["ts"].get<double>() - edges[2 * i]["ts"].get<double>()) *
                    kCyclesPerMicrosecond,
                kernel["cycles"], 2);
  }
  ASSERT_EQ(blocks.size(), 2 * kBlocks + 1);
  for (size_t i = 0; i < blocks.size(); ++i) {
    EXPECT_EQ(tracks[blocks[i]["tid"]],
              fmt::format("SM 00{} slot 0{}", finishes.at(i).block.back(), finishes[i]["slot"]));
    EXPECT_EQ(blocks[i]["args"]["block"], finishes[i].fields.at("block"));
    EXPECT_NEAR(blocks[i]["dur"].get<double>() * kCyclesPerMicrosecond, finishes[i]["cycles"], 2);
  }
}

// For each variable, its values by time.
std::map<std::string, std::map<uint64_t, uint64_t>> read_vcd(const std::string& text) {
  std::map<std::string, std::map<uint64_t, uint64_t>> waves;
  std::map<std::string, std::string> names;
  std::string scope, ignored, code, name;
  uint64_t time = 0;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word == "$scope" && words >> ignored >> name) scope += name + ".";
    if (word == "$upscope") scope.erase(scope.rfind('.', scope.size() - 2) + 1);
    if (word == "$var" && words >> ignored >> ignored >> code >> name) names[code] = scope + name;
    if (word[0] == '#') time = std::stoull(word.substr(1));
    if (word[0] == 'b' && words >> code)
      waves[names.at(code)][time] = std::stoull(word.substr(1), nullptr, 2);
  }
  return waves;
}

TEST_P(Timelines, GtkWavesReaderSeesTheBlocksOfEachSm) {
  const TraceLines lines = record("--vcd w.vcd --interval 200");
  auto waves = read_vcd(output_of("vcd2fst w.vcd w.fst && fst2vcd w.fst"));
  const auto value_at = [&](const std::string& name, uint64_t cycle) {
    const auto picoseconds =
        static_cast<uint64_t>((static_cast<double>(cycle) + 0.5) * 1e6 / kCyclesPerMicrosecond);
    return std::prev(waves.at(name).upper_bound(picoseconds))->second;
  };
  for (const TraceLine& line : lines) {
    if (line.action != "start" && line.action != "finish") continue;
    int64_t blocks = 0;
    for (const TraceLine& other : lines) {
      if (other.block == line.block && other.cycle <= line.cycle)
        blocks += (other.action == "start") - (other.action == "finish");
    }
    EXPECT_EQ(value_at(line.block + ".blocks", line.cycle), blocks) << line.text;
  }
  for (const json& kernel : kernels()) {
    const uint64_t start = kernel["start_cycle"];
    const uint64_t end = start + kernel["cycles"].get<uint64_t>();
    EXPECT_EQ(value_at("gpu.ring0.launch", start - 1), 0);
    EXPECT_EQ(value_at("gpu.ring0.launch", start), kernel["launch"]);
    EXPECT_EQ(value_at("gpu.kernels", end - 1), 1);
    EXPECT_EQ(value_at("gpu.kernels", end), 0);
    uint64_t issued = 0;
    for (uint64_t cycle = start; cycle < end; cycle += 200)
      issued += value_at("gpu.sm0.issued", cycle) + value_at("gpu.sm1.issued", cycle);
    EXPECT_EQ(issued, kernel.value("/counters/sm.issued"_json_pointer, 0));
  }
}

INSTANTIATE_TEST_SUITE_P(Modes, Timelines, testing::Values("lt", "at"));

}  // namespace
}  // namespace heddle::test
