#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/gpu_config.h"
#include "sc_models/config/quantity.h"

namespace heddle {

constexpr std::string_view kDefaultPreset = "v100";
constexpr uint32_t kLowestCapability = 50;
constexpr uint32_t kHighestCapability = 129;

constexpr const char* mode_name(Mode mode) { return mode == Mode::kCycleLevel ? "at" : "lt"; }

// One key of a GPU's configuration.
struct ConfigKey {
  struct Range {
    Dimension dimension;
    uint64_t min;
    uint64_t max;
  };

  std::string name;
  std::string meaning;
  std::string range;  // What it takes, in words.
  bool quoted;        // Whether TOML writes it as a string.
  std::function<std::string(const GpuConfig&)> get;
  // Throws ConfigError, whose message has neither a place nor the key's name yet.
  std::function<void(GpuConfig&, const std::string&)> set;
  std::optional<Range> limits = std::nullopt;  // For a number.
};

// In the order in which a file lists them.
const std::vector<ConfigKey>& config_keys();

// Throws ConfigError, with a suggestion.
const ConfigKey& find_key(std::string_view name);

}  // namespace heddle
