#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/gpu_config.h"

namespace heddle {

constexpr std::string_view kDefaultPreset = "v100";

constexpr const char* mode_name(Mode mode) { return mode == Mode::kCycleLevel ? "at" : "lt"; }

// One key of a GPU's configuration.
struct ConfigKey {
  std::string name;
  std::string meaning;
  std::string range;  // What it takes, in words.
  bool quoted;        // Whether TOML writes it as a string.
  std::function<std::string(const GpuConfig&)> get;
  // Throws ConfigError, whose message has neither a place nor the key's name yet.
  std::function<void(GpuConfig&, const std::string&)> set;
};

// In the order in which a file lists them.
const std::vector<ConfigKey>& config_keys();

}  // namespace heddle
