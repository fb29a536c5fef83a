#include "tools/report/read/profile_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tools/report/read/sample.h"
#include "tools/report/text.h"

namespace heddle::report {
namespace {

constexpr size_t kMaxConfigBytes = 16 << 10;
constexpr size_t kMaxRunning = 4096;
constexpr size_t kMaxRowBytes = 240;
constexpr size_t kMaxPathBytes = 1024;
constexpr size_t kRecordBytes = 256;

GpuConfig read_config(const Field& text) {
  if (text.text().size() > kMaxConfigBytes) text.refuse("is too long");
  try {
    return GpuConfig::from_toml(text.text(), "config");
  } catch (const ConfigError& error) {
    throw BadRecord(
        fmt::format("the configuration is damaged, or from a newer Heddle: {}", error.what()));
  }
}

uint64_t new_id(const Field& id, const auto& known) {
  if (id.integer() == 0 || known.contains(id.integer())) id.refuse("is 0, or was used before");
  return id.integer();
}

}  // namespace

void ProfileReader::read(const Field& record) {
  const std::string& type = record["type"].text();
  if (has_ended_ || (type == "run") == run_.config.has_value())
    throw BadRecord(fmt::format("a '{}' record cannot stand here", type));
  if (type == "run") run_.config = read_config(record["config"]);
  if (type == "source") read_source(record);
  if (type == "code") read_code(record);
  if (type == "launch") read_launch(record);
  if (type == "sample") read_sample(record);
  if (type == "lines") read_lines(record);
  if (type == "kernel") read_kernel(record);
  has_ended_ = type == "end";
}

void ProfileReader::read_source(const Field& record) {
  const uint64_t id = new_id(record["id"], run_.sources);
  Source source{printable(record["path"].text(), kMaxPathBytes),
                record["text"].is_present() ? record["text"].text() : ""};
  if (builder_.reserve(kRecordBytes + source.path.size() + source.text.size()))
    run_.sources[id] = std::move(source);
}

void ProfileReader::read_code(const Field& record) {
  const uint64_t id = new_id(record["id"], run_.codes);
  const Field rows = record["rows"];
  std::vector<CodeRow> code;
  code.reserve(rows.size());
  size_t bytes = kRecordBytes;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Field row = rows.at(i);
    code.push_back({row.at(0).integer(), printable(row.at(1).text(), kMaxRowBytes),
                    row.at(2).integer(), row.at(3).integer()});
    bytes += sizeof(CodeRow) + code.back().text.capacity();
    if (code.back().source == 0 || run_.sources.contains(code.back().source)) continue;
    if (!run_.lost_detail) row.at(2).refuse("names no source");
    code.back().source = 0;
  }
  if (builder_.reserve(bytes)) run_.codes[id] = std::move(code);
}

void ProfileReader::read_launch(const Field& record) {
  const uint64_t number = new_id(record["launch"], running_);
  if (running_.size() == kMaxRunning)
    throw BadRecord(fmt::format("more than {} kernels run at once", kMaxRunning));
  Launch launch{builder_.add_launch(record), read_shape(record), record["start_cycle"].count()};
  if (const Field code = record["code"]; code.is_present()) {
    if (run_.codes.contains(code.integer())) {
      launch.code = code.integer();
    } else if (!run_.lost_detail) {
      code.refuse("names no code");
    }
  }
  running_[number] = std::move(launch);
}

void ProfileReader::read_sample(const Field& record) {
  const GpuConfig& config = *run_.config;
  if (record["end"].integer() < record["start"].integer())
    record["end"].refuse("is before 'start'");
  const Interval sample{static_cast<double>(record["end"].integer() - record["start"].integer()),
                        builder_.read_counters(record["counters"]),
                        read_sm_shares(record["sms"], config),
                        read_channel_shares(record["channels"], config)};
  const Latency latency = read_latency(record["latency"], config);

  // The GPU works from when the first of its kernels is through its launch.
  double working = 0;
  size_t launches = 0;
  std::set<size_t> kernels;
  for (auto& [number, launch] : running_) {
    if (!run_.kernels[launch.kernel].is_cycle_level) continue;
    ++launches;
    kernels.insert(launch.kernel);
    working = std::max(working, record["end"].count() - launch.start - config.launch.latency);
    launch.sampled.values["cycles"] += sample.cycles;
    for (const char* name : {"sm.warp_instructions", "sm.thread_instructions"})
      launch.sampled.values[name] += sample.counters[name];
  }
  const auto add_to = [&](Activity& activity) {
    builder_.add_sample(activity, sample, latency);
    activity.working_cycles += std::min(working, sample.cycles);
  };
  add_to(run_.activity);
  for (const size_t position : kernels) {
    add_to(run_.kernels[position].activity);
    run_.kernels[position].overlapped |= launches > 1 && sample.cycles > 0;
  }
}

void ProfileReader::read_lines(const Field& record) {
  const Launch& launch = find_launch(record)->second;
  if (launch.code == 0) {
    if (run_.lost_detail) return;
    record["launch"].refuse("names a launch that has no code");
  }
  const size_t length = run_.codes.at(launch.code).size();
  auto& codes = run_.kernels[launch.kernel].costs;
  if (!codes.contains(launch.code) && !builder_.reserve(kRecordBytes + length * sizeof(Costs)))
    return;
  std::vector<Costs>& costs = codes.try_emplace(launch.code, length).first->second;
  const Field rows = record["rows"];
  for (size_t cost = 0; cost < kCostCount; ++cost) {
    const Field values = record[kCostNames[cost]];
    if (!values.is_present()) continue;
    if (values.size() != rows.size()) values.refuse("is not as long as 'rows'");
    for (size_t i = 0; i < rows.size(); ++i)
      costs[rows.at(i).index_below(length)][cost] += values.at(i).count();
  }
}

void ProfileReader::read_kernel(const Field& record) {
  const auto launch = find_launch(record);
  Kernel& kernel = run_.kernels[launch->second.kernel];
  builder_.end_launch(kernel, launch->second.shape, launch->second.start,
                      add_result(kernel, record));
  running_.erase(launch);
}

auto ProfileReader::find_launch(const Field& record) -> std::map<uint64_t, Launch>::iterator {
  const auto found = running_.find(record["launch"].integer());
  if (found == running_.end()) record["launch"].refuse("names no running kernel");
  return found;
}

void ProfileReader::finish() {
  run_.is_cut_off |= !has_ended_;
  for (const auto& [number, launch] : running_) {
    Kernel& kernel = run_.kernels[launch.kernel];
    ++kernel.unended;
    kernel.warp_instructions += launch.sampled["sm.warp_instructions"];
    kernel.thread_instructions += launch.sampled["sm.thread_instructions"];
    builder_.end_launch(kernel, launch.shape, launch.start, launch.sampled["cycles"]);
  }
}

}  // namespace heddle::report
