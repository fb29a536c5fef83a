#include "platforms/host/stats_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "platforms/host/host.h"
#include "sc_models/config/keys.h"

namespace heddle {
namespace {

constexpr int kSchema = 1;

nlohmann::ordered_json to_json(const KernelStatistics& kernel) {
  nlohmann::ordered_json object = {{"name", kernel.name},
                                   {"grid", kernel.grid},
                                   {"block", kernel.block},
                                   {"completed", kernel.completed},
                                   {"mode", mode_name(kernel.mode)},
                                   {"cycles", kernel.cycles},
                                   {"warp_instructions", kernel.warp_instructions},
                                   {"thread_instructions", kernel.thread_instructions}};
  if (kernel.mode == Mode::kCycleLevel) {
    nlohmann::ordered_json& counters = object["counters"] = nlohmann::ordered_json::object();
    for (const auto& [name, count] : kernel.counters) counters[name] = count;
  }
  return object;
}

// One kernel to a line, so that a million launches need no document in memory.
bool write_json(const std::string& path, const std::vector<KernelStatistics>& kernels,
                const std::vector<unsigned>& devices) {
  std::ofstream file(path);
  file << "{\"schema\": " << kSchema << ", \"kernels\": [";
  const char* separator = "\n  ";
  for (size_t i = 0; i < kernels.size(); ++i) {
    nlohmann::ordered_json object = to_json(kernels[i]);
    if (!devices.empty()) object["device"] = devices[i];
    file << separator << object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    separator = ",\n  ";
  }
  file << "\n]}\n";
  file.close();
  return file.good();
}

}  // namespace

bool is_replaceable_file(const std::string& path) {
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(path, ignored);
  return !exists(status) || is_regular_file(status) || is_directory(status);
}

void write_stats_file(const std::string& path, const std::vector<KernelStatistics>& kernels,
                      const std::vector<unsigned>& devices) {
  const bool replace = is_replaceable_file(path);
  const std::string written = replace ? fmt::format("{}.{}.tmp", path, getpid()) : path;
  if (write_json(written, kernels, devices) &&
      (!replace || std::rename(written.c_str(), path.c_str()) == 0)) {
    return;
  }
  const std::string cause = std::strerror(errno);
  if (replace) std::remove(written.c_str());
  throw StatsFileError(fmt::format("cannot write the statistics to {}: {}", path, cause));
}

}  // namespace heddle
