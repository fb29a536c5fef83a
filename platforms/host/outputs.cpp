#include "platforms/host/outputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <tuple>

#include "sc_models/checks/selection.h"
#include "sc_models/observers/options.h"
#include "sc_models/observers/output_file.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

// "--trace-file" gives "HEDDLE_TRACE_FILE".
std::string variable_for(std::string_view flag) {
  std::string name = "HEDDLE_";
  for (const char c : flag.substr(2)) name += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
  return name;
}

void put(std::string_view flag, const std::string& value, bool is_path = false) {
  const std::string name = variable_for(flag);
  if (value.empty()) {
    unsetenv(name.c_str());
  } else {
    setenv(name.c_str(), is_path ? fs::absolute(value).c_str() : value.c_str(), 1);
  }
}

std::string get(std::string_view flag) {
  const char* const value = std::getenv(variable_for(flag).c_str());
  return value != nullptr ? value : "";
}

// The program may have set a locale, which from_chars ignores.
template <class Number>
void get(std::string_view flag, Number& number) {
  const std::string text = get(flag);
  std::from_chars(text.data(), text.data() + text.size(), number);
}

}  // namespace

void check_names_of_checks(const std::string& list) { std::ignore = checks::Selection(list); }

void check_outputs(const Outputs& outputs, const GpuConfig& config, unsigned devices) {
  if (!outputs.checks.empty()) check_names_of_checks(outputs.checks);
  if (outputs.monitor.gpgpusim_stats && devices > 1)
    throw ConfigError("--gpgpusim-stats describes one GPU, so it needs host.devices = 1");
  for (unsigned device = 0; device < devices; ++device)
    check_monitor_options(options_for_device(outputs.monitor, device), config,
                          {outputs.stats_path});
}

MonitorOptions options_for_device(MonitorOptions options, unsigned device) {
  for (const MonitorOption& option : kMonitorOptions) {
    std::string& path = options.*option.member;
    if (device == 0 || !option.is_path || path.empty() || !is_replaceable_file(path)) continue;
    path.erase(path.find_last_not_of('/') + 1);
    const size_t name = path.rfind('/') + 1;
    path.insert(std::min(path.find('.', name + 1), path.size()), fmt::format(".gpu{}", device));
  }
  return options;
}

void export_outputs(const Outputs& outputs) {
  const MonitorOptions& monitor = outputs.monitor;
  put("--stats", outputs.stats_path, true);
  for (const MonitorOption& option : kMonitorOptions)
    put(option.flag, monitor.*option.member, option.is_path);
  put("--check", outputs.checks);
  put("--interval", std::to_string(monitor.interval));
  put("--trace-period", fmt::format("{}", monitor.trace_period));
  put("--gpgpusim-stats", monitor.gpgpusim_stats ? "1" : "");
}

Outputs import_outputs() {
  Outputs outputs = {get("--stats")};
  MonitorOptions& monitor = outputs.monitor;
  for (const MonitorOption& option : kMonitorOptions) monitor.*option.member = get(option.flag);
  outputs.checks = get("--check");
  get("--interval", monitor.interval);
  get("--trace-period", monitor.trace_period);
  monitor.gpgpusim_stats = !get("--gpgpusim-stats").empty();
  return outputs;
}

}  // namespace heddle
