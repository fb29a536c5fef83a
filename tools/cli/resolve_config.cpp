#include "tools/cli/resolve_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "sc_models/config/spelling.h"
#include "tools/cli/failure.h"

namespace heddle::cli {
namespace {

bool names_a_file(const std::string& gpu) {
  const std::vector<std::string> presets = GpuConfig::preset_names();
  if (std::find(presets.begin(), presets.end(), lower_case(gpu)) != presets.end()) return false;
  return gpu.find_first_of("./") != std::string::npos || std::filesystem::exists(gpu);
}

}  // namespace

GpuConfig resolve_config(const Request& request) {
  GpuConfig config = names_a_file(request.gpu) ? GpuConfig::from_file(request.gpu)
                                               : GpuConfig::preset(request.gpu);
  for (const std::string& setting : request.settings) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      throw Failure(kExitBadInput, fmt::format("--set takes KEY=VALUE, not '{}'", setting));
    }
    config.set(setting.substr(0, equals), setting.substr(equals + 1));
  }
  config.validate();
  return config;
}

}  // namespace heddle::cli
