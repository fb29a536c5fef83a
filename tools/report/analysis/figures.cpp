#include "tools/report/analysis/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace heddle::report {
namespace {

Occupancy occupancy_of(const Figures& figures) {
  const Shape& shape = figures.kernel.shape;
  const Peaks& peaks = figures.peaks;
  Occupancy result;
  result.achieved = ratio(figures.counters["sm.warp_cycles"],
                          figures.counters["sm.busy_cycles"] * peaks.warps_per_sm);
  // Of equal limits the first is named, since raising the others alone would gain nothing.
  for (const char* resource : {"threads", "blocks", "registers", "shared_memory"}) {
    if (!shape.room.values.contains(resource) || result.blocks <= shape.room[resource]) continue;
    result.blocks = shape.room[resource];
    result.resource = resource;
  }
  const double block_share = std::ceil(shape.threads() / kWarpLanes) / peaks.warps_per_sm;
  result.allowed = result.blocks * block_share;
  result.offered = std::min(result.blocks, std::ceil(shape.blocks() / peaks.sms)) * block_share;
  return result;
}

// Returns the channel, and its use of its DRAM or of its L2 slices, whichever is greater.
Resource busiest_channel(const Figures& figures) {
  const Shares& shares = figures.kernel.activity.total.channels;
  const size_t channels = figures.run.config ? figures.run.config->memory.channels : 0;
  Resource busiest{Resource::kChannel, "Busiest channel", channels == 0 ? kUnknown : 0};
  for (size_t channel = 0; channel < channels; ++channel) {
    double dram = 0, l2 = 0;
    for (const auto& [name, values] : shares) {
      if (name.ends_with("_bytes")) dram += values[channel] / figures.peaks.dram;
      if (name.starts_with("l2.")) l2 += values[channel] * kSectorBytes / figures.peaks.l2;
    }
    const double use = ratio(std::max(dram, l2) * channels, figures.working_cycles);
    if (use > busiest.use)
      busiest = {Resource::kChannel, fmt::format("Busiest channel, {}", channel), use};
  }
  return busiest;
}

std::vector<Resource> resources_of(const Figures& figures) {
  const Counts& counters = figures.counters;
  const Peaks& peaks = figures.peaks;
  const double cycles = figures.working_cycles;
  const double sm_cycles = counters["sm.busy_cycles"];
  const double slots = sm_cycles * peaks.slots / peaks.sms;
  const bool is_integrated = figures.run.config && figures.run.config->memory.integrated;
  return {
      {Resource::kDram, "DRAM", ratio(figures.dram_bytes, peaks.dram * cycles)},
      {Resource::kL2, "L2", ratio(figures.l2_bytes, peaks.l2 * cycles)},
      {Resource::kLink, is_integrated ? "System memory" : "Host link",
       ratio(busier_link_bytes(counters), peaks.link * cycles)},
      busiest_channel(figures),
      {Resource::kIssue, "Issue slots", ratio(counters["sm.issued"], slots)},
      {Resource::kLoadStore, "Load/store unit",
       ratio(counters["sm.memory_unit_cycles"], sm_cycles)},
      {Resource::kUnit, "Integer unit", ratio(counters["sm.integer_cycles"], slots)},
      {Resource::kUnit, "FP16 unit", ratio(counters["sm.fp16_cycles"], slots)},
      {Resource::kUnit, "FP32 unit", ratio(counters["sm.fp32_cycles"], slots)},
      {Resource::kUnit, "FP64 unit", ratio(counters["sm.fp64_cycles"], slots)},
      {Resource::kUnit, "Special-function unit", ratio(counters["sm.special_cycles"], slots)},
      {Resource::kUnit, "Tensor unit", ratio(counters["sm.tensor_cycles"], slots)},
  };
}

}  // namespace

Peaks::Peaks(const std::optional<GpuConfig>& config) {
  if (!config) return;
  clock = static_cast<double>(config->sm.clock);
  sms = config->sm.count;
  slots = sms * config->sm.schedulers;
  warps_per_sm = config->sm.max_threads / kWarpLanes;
  l2 = kSectorBytes * config->l2.slices * static_cast<double>(config->l2.clock) / clock;
  link = static_cast<double>(config->sysmem.bandwidth) / clock;
  if (!config->memory.integrated) dram = static_cast<double>(config->memory.bandwidth) / clock;
}

Figures::Figures(const Run& whole_run, const Kernel& one_kernel)
    : run(whole_run),
      kernel(one_kernel),
      counters(kernel.activity.total.counters),
      peaks(run.config),
      working_cycles(run.config && kernel.is_cycle_level ? kernel.activity.working_cycles
                                                         : kUnknown),
      launch_share(
          ratio(kernel.activity.total.cycles - working_cycles, kernel.activity.total.cycles)),
      busy_sms(ratio(counters["sm.busy_cycles"], peaks.sms * working_cycles)),
      lane_use(ratio(counters["sm.active_lanes"], kWarpLanes * counters["sm.issued"])),
      sector_ratio(ratio(counters["global.sectors"], counters["global.ideal_sectors"])),
      mean_latency(ratio(counters["memory.latency_cycles"], counters["memory.transactions"])),
      l2_bytes(kSectorBytes * l2_sectors(counters)),
      dram_bytes(counters["dram.read_bytes"] + counters["dram.write_bytes"]),
      link_bytes(counters["sysmem.read_bytes"] + counters["sysmem.write_bytes"]) {
  // A platform's own channels count nothing, so their traffic is what L2 sent out.
  if (run.config && run.config->memory.external) {
    const double sectors = counters["l2.read_misses"] + counters["l2.write_back_sectors"];
    dram_bytes = std::max(0.0, kSectorBytes * sectors - link_bytes);
  }
  for (const SlotUse& use : kSlotUses) occupied_slots += counters[use.counter];
  occupied_slots -= counters["sm.idle"];
  occupancy = occupancy_of(*this);
  resources = resources_of(*this);
}

const Resource& Figures::busiest(bool in_sm) const {
  const Resource* best = nullptr;
  for (const Resource& resource : resources) {
    if (resource.is_in_sm() != in_sm || resource.kind == Resource::kChannel) continue;
    if (best == nullptr || std::isnan(best->use) || resource.use > best->use) best = &resource;
  }
  return *best;
}

double Figures::use_of(Resource::Kind kind) const {
  double use = 0;
  for (const Resource& resource : resources) {
    if (resource.kind == kind && resource.use > use) use = resource.use;
  }
  return use;
}

double Figures::gigabytes_per_second(double bytes) const {
  return ratio(bytes, working_cycles) * peaks.clock / 1e9;
}

double l2_read_sectors(const Counts& counters) {
  return counters["l2.read_hits"] + counters["l2.read_misses"] + counters["l2.read_merges"];
}

double l2_sectors(const Counts& counters) {
  return l2_read_sectors(counters) + counters["l2.write_sectors"] + counters["l2.atomic_sectors"] +
         counters["l2.bypass_sectors"];
}

double busier_link_bytes(const Counts& counters) {
  return std::max(counters["sysmem.read_bytes"], counters["sysmem.write_bytes"]);
}

double hit_rate(const Counts& counters, const std::string& prefix) {
  const double hits = counters[prefix + "hits"];
  return ratio(hits, hits + counters[prefix + "misses"] + counters[prefix + "merges"]);
}

}  // namespace heddle::report
