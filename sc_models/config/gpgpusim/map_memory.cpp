#include <algorithm>

#include "sc_models/config/gpgpusim/address_mapping.h"
#include "sc_models/config/gpgpusim/dram_timing.h"
#include "sc_models/config/gpgpusim/steps.h"

namespace heddle::gpgpusim {
namespace {

// Each of GPGPU-Sim's packets has one, and Heddle's crossbar counts only data.
constexpr uint64_t kPacketHeaderBytes = 8;
constexpr uint64_t kPresetTransfers = 2;  // In each cycle of `memory.clock`.

void map_channels(Converter& converter) {
  const GpuConfig& preset = converter.preset();
  const GpuConfig::Memory& memory = converter.config().memory;
  converter.copy("-gpgpu_n_mem", "memory.channels", 1);
  const uint64_t slices = converter.take_number("-gpgpu_n_sub_partition_per_mchannel", 1)
                              .value_or(preset.l2.slices / preset.memory.channels);
  converter.set("l2.slices", memory.channels * slices);

  const uint64_t preset_bytes = preset.memory.bus_bits / 8;
  const uint64_t chips = converter.take_number("-gpgpu_n_mem_per_ctrlr", 1).value_or(1);
  const uint64_t width = converter.take_number("-gpgpu_dram_buswidth", 1)
                             .value_or(preset_bytes / preset.memory.channels);
  const uint64_t transfers =
      converter.take_number("-dram_data_command_freq_ratio", 1).value_or(kPresetTransfers);
  converter.set("memory.bus_bits", product({memory.channels, chips, width, 8}));
  // The preset's own figure is rounded, and stays if nothing behind it has changed.
  const uint64_t bandwidth = product({memory.channels, chips, width, transfers, memory.clock});
  if (bandwidth != preset_bytes * kPresetTransfers * preset.memory.clock)
    converter.set("memory.bandwidth", bandwidth);

  // Heddle's channels move whole sectors.
  if (kSectorBytes % (chips * width) == 0)
    converter.take_if("-gpgpu_dram_burst_length", kSectorBytes / (chips * width));
}

void map_addresses(Converter& converter) {
  const Option* option = converter.take("-gpgpu_mem_addr_mapping");
  if (option == nullptr) return;
  const auto [channel_bit, column_bits] = parse_address_mapping(*option);
  if (channel_bit) converter.set("memory.interleave", uint64_t{1} << *channel_bit);
  converter.set("dram.row", column_bits < 64 ? uint64_t{1} << column_bits : UINT64_MAX);
  converter.leave_out(*option, "order of the bits");
  // It chooses a built-in map, which this one replaces in GPGPU-Sim too.
  converter.take("-gpgpu_mem_address_mask");
}

// Returns CL, which is only a part of `dram.latency`.
std::optional<uint64_t> map_timing(Converter& converter) {
  const Option* option = converter.take("-gpgpu_dram_timing_opt");
  if (option == nullptr) return std::nullopt;
  DramTiming timing = parse_dram_timing(*option);
  const auto take = [&](const char* name) -> std::optional<uint64_t> {
    const auto entry = timing.extract(name);
    return entry ? std::optional(entry.mapped()) : std::nullopt;
  };
  for (const auto& [name, key] :
       {std::pair{"nbk", "dram.banks"}, {"RCD", "dram.activate"}, {"RP", "dram.precharge"}}) {
    if (const std::optional<uint64_t> value = take(name)) converter.set(key, *value);
  }
  const std::optional<uint64_t> column_latency = take("CL");
  if (column_latency && timing.contains("CDLR")) {
    // The data bus rests 2 cycles before a write and CDLR + CL before a read; Heddle has one time.
    const uint64_t both_ways = 2 + *take("CDLR") + *column_latency;
    converter.set("dram.turnaround", (both_ways + 1) / 2);
  }
  // GPGPU-Sim's DRAM is never refreshed.
  converter.set("dram.refresh", 0);
  for (const auto& [name, value] : timing) converter.leave_out(*option, name);
  return column_latency;
}

void map_latency(Converter& converter, std::optional<uint64_t> column_latency) {
  const GpuConfig& config = converter.config();
  const GpuConfig::Dram& preset = converter.preset().dram;
  // A preset has only the sum. In DRAM, CL is about as long as opening a row.
  uint64_t controller = preset.latency - preset.activate;
  if (const std::optional<uint64_t> sm_cycles = converter.take_number("-dram_latency")) {
    controller = convert_cycles(*sm_cycles, config.sm.clock, config.memory.clock);
  }
  converter.set("dram.latency", controller + column_latency.value_or(preset.activate));
}

}  // namespace

void map_crossbar(Converter& converter) {
  if (const std::optional<uint64_t> flit = converter.take_number("-icnt_flit_size", 1)) {
    converter.set("crossbar.port_bytes", *flit - std::min(*flit, kPacketHeaderBytes));
  }
  converter.copy("-icnt_in_buffer_limit", "crossbar.queue", 1);
  converter.take_if("-icnt_out_buffer_limit", converter.config().crossbar.queue);
  if (const Option* queues = converter.take("-gpgpu_dram_partition_queues")) {
    converter.set("l2.queue", queues->list(4, 4).front());
    converter.leave_out(*queues, "all but the first");
  }
}

void map_dram(Converter& converter) {
  map_channels(converter);
  map_addresses(converter);
  map_latency(converter, map_timing(converter));
  if (converter.take_number("-dram_elimnate_rw_turnaround") == 1)
    converter.set("dram.turnaround", 0);
  if (const std::optional<uint64_t> entries =
          converter.take_number("-gpgpu_frfcfs_dram_sched_queue_size")) {
    converter.set("dram.queue", *entries != 0 ? *entries : UINT64_MAX);
    if (*entries == 0) converter.wish("dram.queue", "unlimited");
  }
}

}  // namespace heddle::gpgpusim
