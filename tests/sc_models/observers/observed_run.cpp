#include "observed_run.h"

#include <algorithm>

namespace heddle::test {
namespace {

// Each lane loads from a line of its own and stores to the same bank; then the odd lanes skip two
// instructions.
constexpr std::string_view kPtx = R"(.version 7.0
.target sm_70
.address_size 64
.file 1 "my kernel.cu"
.visible .entry work(.param .u64 in, .param .u64 out) {
  .reg .u32 t, b, i, odd, place; .reg .u64 p, q; .reg .f32 v; .reg .pred skips;
  .shared .align 4 .b8 tile[8192];
  .loc 1 1 0
  mov.u32 t, %tid.x;
  mov.u32 b, %ctaid.x;
  mad.lo.u32 i, b, 64, t;
  ld.param.u64 p, [in];
  mad.wide.u32 p, i, 128, p;
  .loc 1 2 0
  ld.global.f32 v, [p];
  .loc 1 3 0
  mov.u32 place, tile;
  mad.lo.u32 place, t, 128, place;
  st.shared.f32 [place], v;
  bar.sync 0;
  .loc 1 4 0
  and.b32 odd, t, 1;
  setp.ne.u32 skips, odd, 0;
  @skips bra DONE;
  fma.rn.f32 v, v, v, v;
  add.f32 v, v, v;
DONE:
  .loc 1 5 0
  ld.param.u64 q, [out];
  mad.wide.u32 q, i, 4, q;
  st.global.f32 [q], v;
  ret;
}
.visible .entry other(.param .u64 in) {
  .reg .u64 p; .reg .u32 v;
  ld.param.u64 p, [in];
  atom.global.or.b32 v, [p], 0;
  ret;
}
)";

constexpr const char* kBench = R"(schema = 1
ptx = "k.ptx"
buffers.in = { type = "f32", count = 12288, fill = 1 }
buffers.out = { type = "f32", count = 384 }
launch = [{ kernel = "work", grid = 6, block = 64, args = ["in", "out"], repeat = 2 },
          { kernel = "other", grid = 1, block = 32, args = ["in"] }]
expect = [{ buffer = "out", pattern = { start = 4, step = -3, period = 2 } }]
)";

}  // namespace

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

TraceLines parse_trace(const std::string& text) {
  TraceLines lines;
  for (const std::string& whole : lines_of(text)) {
    TraceLine& line = lines.emplace_back(TraceLine{.text = whole});
    std::istringstream words(whole);
    EXPECT_TRUE(words >> line.cycle >> line.stream >> line.block >> line.action) << whole;
    for (std::string word; words >> word && word != "|";) {
      const size_t equals = word.find('=');
      EXPECT_NE(equals, std::string::npos) << whole;
      line.fields[word.substr(0, equals)] = word.substr(equals + 1);
    }
  }
  return lines;
}

TraceLines with_action(TraceLines lines, const std::string& action) {
  std::erase_if(lines, [&](const TraceLine& line) { return line.action != action; });
  return lines;
}

ObservedRun::ObservedRun() {
  folder_.write("k.ptx", std::string(kPtx));
  folder_.write("b.toml", kBench);
  folder_.write("my kernel.cu", "index\nload </script> \xFF\nshare\nbranch\nstore\n");
}

std::string ObservedRun::command(const std::string& options) {
  return "\"$HEDDLE\" run --set sm.count=2 --set sm.max_blocks=2 --set l2.slices=4 --set "
         "l2.size=256KiB "
         "--set memory.channels=2 --set dram.banks=4 --set launch.latency=150 --stats s.json " +
         options;
}

std::string ObservedRun::run(const std::string& options) const {
  return output_of(command(options) + " b.toml");
}

TraceLines ObservedRun::trace(const std::string& options) const {
  run(options + " --trace-file trace");
  return parse_trace(folder_.read("trace"));
}

nlohmann::json ObservedRun::kernels() const {
  return nlohmann::json::parse(folder_.read("s.json")).at("kernels");
}

uint64_t ObservedRun::counter(size_t launch, const std::string& name) const {
  return kernels().at(launch - 1).at("counters").at(name);
}

uint64_t ObservedRun::counter_of_all(const std::string& name) const {
  return counter(1, name) + counter(2, name) + counter(3, name);
}

std::vector<nlohmann::json> ObservedRun::profile(const std::string& type) const {
  std::vector<nlohmann::json> records;
  for (const std::string& line : lines_of(output_of("gzip -dc p.gz"))) {
    nlohmann::json record = nlohmann::json::parse(line);
    if (type.empty() || record.at("type") == type) records.push_back(std::move(record));
  }
  return records;
}

uint64_t ObservedRun::ptx_line(const std::string& text) {
  return 1 + std::count(kPtx.begin(), kPtx.begin() + kPtx.find(text), '\n');
}

}  // namespace heddle::test
