#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sc_models/config/gpgpusim/steps.h"

namespace heddle::gpgpusim {
namespace {

// The positions in an option's list of opcode timings.
constexpr std::array kOpcodes = {"add", "min/max", "mul", "mad", "div", "shfl"};
constexpr size_t kAdd = 0;
constexpr size_t kMad = 3;

// GPGPU-Sim times a 16 x 16 x 16 product as one instruction, and Heddle in passes.
constexpr uint64_t kWmmaProducts = 4096;
constexpr uint64_t kPassProducts = 512;

struct Unit {
  std::string_view key;
  GpuConfig::ExecutionUnit GpuConfig::Units::*field;
  std::string_view count;
  std::string_view stand_in;  // Counts the units that do the work if there are none of these.
  std::string_view opcodes;   // How the names of the two lists end.
  size_t most_opcodes;
  size_t typical_opcode;  // A unit has one timing here, so one opcode speaks for all.
};

constexpr Unit kUnits[] = {
    {"integer", &GpuConfig::Units::integer, "-gpgpu_num_int_units", "-gpgpu_num_sp_units", "int", 6,
     kAdd},
    {"fp32", &GpuConfig::Units::fp32, "-gpgpu_num_sp_units", "", "fp", 5, kMad},
    {"fp64", &GpuConfig::Units::fp64, "-gpgpu_num_dp_units", "-gpgpu_num_sfu_units", "dp", 5, kMad},
    {"special", &GpuConfig::Units::special, "-gpgpu_num_sfu_units", "", "sfu", 1, 0},
};

std::optional<uint64_t> take_cycles(Converter& converter, const Unit& unit, std::string_view kind) {
  const Option* option = converter.take(fmt::format("-ptx_opcode_{}_{}", kind, unit.opcodes));
  if (option == nullptr) return std::nullopt;
  // The shuffle's position is the newest, and files may lack it.
  const std::vector<uint64_t> cycles =
      option->list(std::min(unit.most_opcodes, kOpcodes.size() - 1), unit.most_opcodes, 1);
  for (size_t i = 0; i < cycles.size(); ++i) {
    if (cycles[i] != cycles[unit.typical_opcode]) converter.leave_out(*option, kOpcodes[i]);
  }
  return cycles[unit.typical_opcode];
}

std::optional<uint64_t> take_count(Converter& converter, const Unit& unit) {
  const std::optional<uint64_t> count =
      converter.take_number(unit.count, unit.stand_in.empty() ? 1 : 0);
  if (count != 0) return count;
  converter.leave_out(*converter.peek(unit.count), "sharing another unit");
  return converter.take_number(unit.stand_in, 1);
}

// Each unit gives `results` every `interval` cycles. A preset has a unit for each scheduler.
void set_lanes(Converter& converter, const std::string& key, uint64_t preset_lanes,
               uint64_t results, std::optional<uint64_t> count, std::optional<uint64_t> interval) {
  if (!count && !interval) return;
  const uint64_t all = results * count.value_or(converter.config().sm.schedulers);
  const uint64_t cycles = interval.value_or(
      std::max<uint64_t>(1, results * converter.preset().sm.schedulers / preset_lanes));
  converter.set(key, (all + cycles / 2) / cycles);
  if (all % cycles != 0) converter.wish(key, fmt::format("{}/{}", all, cycles));
}

void map_tensor_units(Converter& converter) {
  // Heddle runs any PTX on any GPU, so it cannot do without them.
  const auto is_zero = [&](std::string_view name) {
    const Option* option = converter.peek(name);
    return option != nullptr && option->natural(option->value) == 0;
  };
  if (is_zero("-gpgpu_tensor_core_avail") || is_zero("-gpgpu_num_tensor_core_units")) return;
  const auto take_single = [&](std::string_view name) -> std::optional<uint64_t> {
    const Option* option = converter.take(name);
    if (option == nullptr) return std::nullopt;
    return option->list(1, 1, 1).front();
  };
  set_lanes(converter, "units.tensor.lanes", converter.preset().units.tensor.lanes, kWmmaProducts,
            converter.take_number("-gpgpu_num_tensor_core_units"),
            take_single("-ptx_opcode_initiation_tensor"));

  // Heddle's latency starts with the last pass.
  if (const std::optional<uint64_t> total = take_single("-ptx_opcode_latency_tesnor")) {
    const GpuConfig& config = converter.config();
    const uint64_t pass =
        std::max<uint64_t>(1, kPassProducts * config.sm.schedulers / config.units.tensor.lanes);
    const uint64_t earlier_passes = (kWmmaProducts / kPassProducts - 1) * pass;
    converter.set("units.tensor.latency", *total - std::min(*total, earlier_passes));
  }
}

}  // namespace

void map_units(Converter& converter) {
  for (const Unit& unit : kUnits) {
    const std::string key = fmt::format("units.{}.", unit.key);
    const std::optional<uint64_t> count = take_count(converter, unit);
    set_lanes(converter, key + "lanes", (converter.preset().units.*unit.field).lanes, kWarpSize,
              count, take_cycles(converter, unit, "initiation"));
    if (const std::optional<uint64_t> latency = take_cycles(converter, unit, "latency")) {
      converter.set(key + "latency", *latency);
    }
  }
  map_tensor_units(converter);
}

}  // namespace heddle::gpgpusim
