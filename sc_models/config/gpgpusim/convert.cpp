#include "sc_models/config/gpgpusim/convert.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "sc_models/config/gpgpusim/steps.h"
#include "sc_models/config/gpgpusim/words.h"
#include "sc_models/config/keys.h"
#include "sc_models/config/spelling.h"

namespace heddle::gpgpusim {
namespace {

void map_compute_capability(Converter& converter) {
  uint32_t& capability = converter.config().compute_capability;
  const uint64_t major =
      converter.take_number("-gpgpu_compute_capability_major").value_or(capability / 10);
  const uint64_t minor =
      converter.take_number("-gpgpu_compute_capability_minor").value_or(capability % 10);
  const uint64_t wanted = 10 * major + std::min<uint64_t>(minor, 9);
  converter.wish("compute_capability", fmt::format("{}.{}", major, minor));
  capability = std::clamp<uint64_t>(wanted, kLowestCapability, kHighestCapability);
  // Heddle chooses the PTX and the register counts by the one number.
  converter.take_if("-gpgpu_ptx_force_max_capability", capability);
  converter.take_if("-gpgpu_occupancy_sm_number", capability);
}

uint64_t hertz_of(const Option& option, std::string_view megahertz) {
  constexpr double kMostMegahertz = 1e12;
  double number = 0;
  const auto [end, error] = std::from_chars(megahertz.begin(), megahertz.end(), number);
  if (error != std::errc{} || end != megahertz.end() || !(number > 0 && number < kMostMegahertz)) {
    option.refuse(excerpt(megahertz) + " is not a frequency in MHz");
  }
  return std::llround(number * 1e6);
}

void map_clocks(Converter& converter) {
  const Option* option = converter.take("-gpgpu_clock_domains");
  if (option == nullptr) return;
  const std::array keys = {"sm.clock", "crossbar.clock", "l2.clock", "memory.clock"};
  const std::vector<std::string> clocks = split(option->value, ":");
  if (clocks.size() != keys.size()) option->refuse("takes four clocks, core:interconnect:L2:DRAM");
  for (size_t i = 0; i < keys.size(); ++i)
    converter.set(keys[i], hertz_of(*option, trimmed(clocks[i])));
}

void map_simulation(Converter& converter) {
  if (const std::optional<uint64_t> functional = converter.take_number("-gpgpu_ptx_sim_mode")) {
    converter.config().simulation.mode = *functional != 0 ? Mode::kLooselyTimed : Mode::kCycleLevel;
  }
  if (const Option* limit = converter.take("-gpgpu_max_cycle")) {
    const int64_t cycles = limit->integer(limit->value);
    if (cycles < 0) limit->refuse("must not be negative");
    converter.set("simulation.max_cycles", cycles);
  }
  converter.copy("-gpgpu_kernel_launch_latency", "launch.latency");
}

}  // namespace

GpuConfig convert(std::vector<Option> options) {
  Converter converter(std::move(options));
  for (const auto step : {map_compute_capability, map_clocks, map_simulation, map_sm, map_units,
                          map_crossbar, map_dram, map_caches, fit_rules}) {
    step(converter);
  }
  return converter.finish();
}

}  // namespace heddle::gpgpusim
