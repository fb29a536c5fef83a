#include "sc_models/config/quantity.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "heddle/gpu_config.h"
#include "sc_models/config/spelling.h"

namespace heddle {
namespace {

struct Unit {
  Dimension dimension;
  std::string_view name;
  uint64_t scale;
  bool printed = true;
};

// Each dimension's units rise.
constexpr Unit kUnits[] = {
    {Dimension::kCount, "", 1},
    {Dimension::kCycles, "", 1, false},
    {Dimension::kCycles, "cycle", 1, false},
    {Dimension::kCycles, "cycles", 1},
    {Dimension::kSize, "B", 1},
    {Dimension::kSize, "KiB", uint64_t{1} << 10},
    {Dimension::kSize, "MiB", uint64_t{1} << 20},
    {Dimension::kSize, "GiB", uint64_t{1} << 30},
    {Dimension::kSize, "TiB", uint64_t{1} << 40},
    {Dimension::kFrequency, "Hz", 1},
    {Dimension::kFrequency, "kHz", 1'000},
    {Dimension::kFrequency, "MHz", 1'000'000},
    {Dimension::kFrequency, "GHz", 1'000'000'000},
    {Dimension::kBandwidth, "B/s", 1},
    {Dimension::kBandwidth, "kB/s", 1'000},
    {Dimension::kBandwidth, "MB/s", 1'000'000},
    {Dimension::kBandwidth, "MiB/s", uint64_t{1} << 20, false},
    {Dimension::kBandwidth, "GB/s", 1'000'000'000},
    {Dimension::kBandwidth, "GiB/s", uint64_t{1} << 30, false},
    {Dimension::kBandwidth, "TB/s", 1'000'000'000'000},
};

// Ten to this power still fits 64 bits.
constexpr size_t kMostDecimals = 19;

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw ConfigError(fmt::format("'{}' {}", text, cause));
}

uint64_t scale_of(std::string_view unit, Dimension dimension, std::string_view text) {
  if (dimension == Dimension::kBandwidth && unit.ends_with("b/s")) {
    refuse(text, "may mean bits; give bytes per second with a capital B, as in GB/s");
  }
  const std::string lower = lower_case(unit);
  std::vector<std::string> names;
  for (const Unit& known : kUnits) {
    if (known.dimension != dimension) continue;
    if (lower_case(known.name) == lower) return known.scale;
    if (!known.name.empty()) names.emplace_back(known.name);
  }
  if (names.empty()) refuse(text, "is not a whole number");
  if (unit.empty()) refuse(text, fmt::format("needs a unit: {}", fmt::join(names, ", ")));
  if (dimension == Dimension::kSize) {
    for (const std::string& name : names) {
      if (name.size() > 1 && lower == lower_case(name.substr(0, 1) + "B")) {
        refuse(text, fmt::format("may count in 1000s or in 1024s; for 1024s, write {}", name));
      }
    }
  }
  throw ConfigError(unknown_name("unit", unit, names));
}

}  // namespace

uint64_t parse_quantity(std::string_view text, Dimension dimension) {
  text = trimmed(text);
  if (text.starts_with('-')) refuse(text, "is negative");
  const size_t number_end = std::min(text.find_first_not_of("0123456789._,"), text.size());
  std::string digits(text.substr(0, number_end));
  if (digits.find(',') != std::string::npos) {
    refuse(text, "has a comma; write thousands without one, and decimals with a point");
  }
  std::erase(digits, '_');
  size_t decimals = 0;
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    decimals = digits.size() - point;
  }
  if (digits.empty() || digits.find('.') != std::string::npos) refuse(text, "is not a number");
  uint64_t mantissa = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), mantissa).ec != std::errc{} ||
      decimals > kMostDecimals) {
    refuse(text, "has too many digits");
  }
  const std::string_view unit = trimmed(text.substr(number_end));
  if (mantissa == 0 && unit.empty()) return 0;

  const __uint128_t scaled = __uint128_t{mantissa} * scale_of(unit, dimension, text);
  uint64_t divisor = 1;
  for (size_t i = 0; i < decimals; ++i) divisor *= 10;
  if (scaled % divisor != 0) refuse(text, "does not come to a whole number");
  if (scaled / divisor > UINT64_MAX) refuse(text, "is too large");
  return static_cast<uint64_t>(scaled / divisor);
}

std::string format_quantity(uint64_t value, Dimension dimension) {
  const Unit* best = nullptr;
  for (const Unit& unit : kUnits) {
    if (unit.dimension != dimension || !unit.printed) continue;
    if (best == nullptr || (value != 0 && value % unit.scale == 0)) best = &unit;
  }
  if (best->name.empty()) return std::to_string(value);
  return fmt::format("{} {}", value / best->scale, best->name);
}

}  // namespace heddle
