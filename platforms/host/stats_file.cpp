#include "platforms/host/stats_file.h"

#include <nlohmann/json.hpp>
#include <ostream>

#include "sc_models/config/keys.h"
#include "sc_models/observers/output_file.h"

namespace heddle {
namespace {

constexpr int kSchema = 1;

nlohmann::ordered_json to_json(const KernelStatistics& kernel) {
  nlohmann::ordered_json object = {{"name", kernel.name},
                                   {"launch", kernel.launch},
                                   {"start_cycle", kernel.start_cycle},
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
    if (const double replies = counters.value("memory.transactions", 0.0); replies != 0)
      object["mean_memory_latency"] = counters.value("memory.latency_cycles", 0.0) / replies;
  }
  return object;
}

// One kernel to a line, so that a million launches need no document in memory.
void write_json(std::ostream& file, const std::vector<KernelStatistics>& kernels,
                const std::vector<unsigned>& devices) {
  file << "{\"schema\": " << kSchema << ", \"kernels\": [";
  const char* separator = "\n  ";
  for (size_t i = 0; i < kernels.size(); ++i) {
    nlohmann::ordered_json object = to_json(kernels[i]);
    if (!devices.empty()) object["device"] = devices[i];
    file << separator << object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    separator = ",\n  ";
  }
  file << "\n]}\n";
}

}  // namespace

void write_stats_file(const std::string& path, const std::vector<KernelStatistics>& kernels,
                      const std::vector<unsigned>& devices) {
  replace_file(path, [&](std::ostream& file) { write_json(file, kernels, devices); });
}

}  // namespace heddle
