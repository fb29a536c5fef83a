#include "tools/report/read/sample.h"

#include <fmt/core.h>

#include <initializer_list>

namespace heddle::report {
namespace {

Shares read_shares(const Field& object, size_t places, std::initializer_list<const char*> names) {
  Shares shares;
  for (const char* name : names) {
    const Field array = object[name];
    if (array.size() > places) array.refuse(fmt::format("has more than {} entries", places));
    if (array.size() == 0) continue;
    std::vector<double>& values = shares[name] = std::vector<double>(places);
    for (size_t i = 0; i < array.size(); ++i) values[i] = array.at(i).count();
  }
  return shares;
}

// It starts at position `first` of the row.
Distribution read_distribution(const Field& row, size_t first = 0) {
  if (!row.is_present()) return {};
  Distribution result{row.at(first).count(), row.at(first + 1).count(), row.at(first + 2).count()};
  result.buckets.resize(row.at(first + 3).index_below(Distribution::kBuckets));
  for (size_t i = first + 4; i < row.size(); ++i) {
    if (result.buckets.size() == Distribution::kBuckets) row.refuse("has too many buckets");
    result.buckets.push_back(row.at(i).count());
  }
  return result;
}

// Each row starts with one index for each of `limits`.
Distributions read_rows(const Field& rows, std::initializer_list<uint32_t> limits) {
  Distributions result;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Field row = rows.at(i);
    uint32_t key = 0;
    size_t position = 0;
    for (const uint32_t limit : limits) key = key * limit + row.at(position++).index_below(limit);
    result[key].add(read_distribution(row, position));
  }
  return result;
}

}  // namespace

Shares read_sm_shares(const Field& sms, const GpuConfig& config) {
  return read_shares(sms, config.sm.count,
                     {"sm.issued", "sm.stall_memory", "sm.warp_cycles", "sm.block_cycles",
                      "l1.read_hits", "l1.read_misses", "l1.read_merges"});
}

Shares read_channel_shares(const Field& channels, const GpuConfig& config) {
  return read_shares(channels, config.memory.channels,
                     {"l2.read_hits", "l2.read_misses", "l2.read_merges", "l2.write_hits",
                      "l2.write_misses", "l2.atomic_sectors", "l2.bypass_sectors",
                      "dram.read_bytes", "dram.write_bytes", "dram.activates"});
}

Latency read_latency(const Field& latency, const GpuConfig& config) {
  Latency result{.all = read_distribution(latency["all"]),
                 .sysmem = read_distribution(latency["sysmem"]),
                 .sms = read_rows(latency["sms"], {config.sm.count}),
                 .channels = read_rows(latency["channels"], {config.memory.channels}),
                 .banks = read_rows(latency["banks"], {config.memory.channels, config.dram.banks})};
  for (uint32_t stage = 0; stage < kStages.size(); ++stage) {
    if (const Field row = latency["stages"][kStages[stage]]; row.is_present())
      result.stages[stage] = read_distribution(row);
  }
  return result;
}

}  // namespace heddle::report
