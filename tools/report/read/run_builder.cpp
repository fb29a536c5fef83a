#include "tools/report/read/run_builder.h"

#include <algorithm>

namespace heddle::report {
namespace {

constexpr size_t kMaxNameBytes = 16 << 10;
constexpr size_t kMaxCounters = 256;
constexpr size_t kMaxCounterNameBytes = 64;
constexpr size_t kMapEntryBytes = 128;
constexpr const char* kOtherKernels = "(other kernels)";

std::array<double, 3> read_dimensions(const Field& field) {
  return {field.at(0).count(), field.at(1).count(), field.at(2).count()};
}

// The most that a point can come to, whatever is merged into it later.
size_t point_bytes(const GpuConfig& config) {
  constexpr size_t kSharedCounters = 10;
  return kMaxCounters * kMapEntryBytes / 2 +
         kSharedCounters * sizeof(double) * (config.sm.count + config.memory.channels);
}

void merge_pairs(std::vector<Interval>& points) {
  for (size_t i = 0; i < points.size(); ++i) {
    if (i % 2 == 1) {
      points[i / 2].add(points[i]);
    } else if (i != 0) {
      points[i / 2] = std::move(points[i]);
    }
  }
  points.resize((points.size() + 1) / 2);
}

}  // namespace

Shape read_shape(const Field& record) {
  Shape shape{read_dimensions(record["grid"]), read_dimensions(record["block"]),
              record["registers"].count_or_zero(), record["shared_bytes"].count_or_zero()};
  for (const char* resource : {"blocks", "threads", "registers", "shared_memory"}) {
    if (const Field room = record["room"][resource]; room.is_present())
      shape.room.values[resource] = room.count();
  }
  return shape;
}

double add_result(Kernel& kernel, const Field& record) {
  kernel.warp_instructions += record["warp_instructions"].count();
  kernel.thread_instructions += record["thread_instructions"].count();
  kernel.stopped += record["completed"].flag() ? 0 : 1;
  return record["cycles"].count();
}

size_t RunBuilder::add_launch(const Field& record) {
  const std::string& mode = record["mode"].text();
  if (mode != "lt" && mode != "at") record["mode"].refuse("must be lt or at");
  std::pair key(record["name"].text().substr(0, kMaxNameBytes), mode == "at");
  if (positions_.size() >= kMaxKernels && !positions_.contains(key)) key.first = kOtherKernels;
  const auto [entry, is_new] = positions_.emplace(key, run_.kernels.size());
  if (is_new) run_.kernels.push_back({.name = key.first, .is_cycle_level = key.second});
  ++run_.kernels[entry->second].launches;
  return entry->second;
}

void RunBuilder::end_launch(Kernel& kernel, const Shape& shape, double start, double cycles) {
  kernel.elapsed.add(start, start + cycles);
  run_.elapsed.add(start, start + cycles);
  kernel.cycles += cycles;
  if (kernel.longest >= 0 &&
      (shape.grid != kernel.shape.grid || shape.block != kernel.shape.block ||
       shape.shared_bytes != kernel.shape.shared_bytes)) {
    kernel.shapes_differ = true;
  }
  if (cycles <= kernel.longest) return;
  kernel.longest = cycles;
  kernel.shape = shape;
}

Counts RunBuilder::read_counters(const Field& counters) {
  Counts counts;
  for (const auto& [name, value] : counters.members()) {
    counter_names_.insert(name);
    if (name.size() > kMaxCounterNameBytes || counter_names_.size() > kMaxCounters)
      counters.refuse("has too many names, or too long a name");
    counts.values[name] = value.count();
  }
  return counts;
}

bool RunBuilder::reserve(size_t bytes) {
  if (bytes > free_bytes_) {
    run_.lost_detail = true;
    return false;
  }
  free_bytes_ -= bytes;
  return true;
}

void RunBuilder::add_sample(Activity& activity, const Interval& sample, const Latency& latency) {
  activity.total.add(sample);
  add_point(activity, sample);
  activity.latency.all.add(latency.all);
  activity.latency.sysmem.add(latency.sysmem);
  for (const auto part : {&Latency::stages, &Latency::sms, &Latency::channels, &Latency::banks})
    add_distributions(activity.latency.*part, latency.*part);
}

void RunBuilder::add_point(Activity& activity, const Interval& sample) {
  std::vector<Interval>& points = activity.timeline;
  if (!points.empty() && (sample.cycles == 0 || points.back().cycles == 0 ||
                          points.back().cycles < activity.point_cycles)) {
    return points.back().add(sample);
  }
  // Memory is reserved once for each place in the timeline, and kept when points are merged.
  if (points.size() == activity.reserved_points) {
    if (points.size() < kMaxPoints && reserve(point_bytes(*run_.config))) {
      ++activity.reserved_points;
    } else if (points.size() < 2) {
      if (!points.empty()) points.back().add(sample);
      return;
    } else {
      merge_pairs(points);
      activity.point_cycles = activity.total.cycles / static_cast<double>(points.size() + 1);
    }
  }
  points.push_back(sample);
}

void RunBuilder::add_distributions(Distributions& sums, const Distributions& more) {
  for (const auto& [key, distribution] : more) {
    if (sums.contains(key) || reserve(kMapEntryBytes + Distribution::kBuckets * sizeof(double)))
      sums[key].add(distribution);
  }
}

}  // namespace heddle::report
