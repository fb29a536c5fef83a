#include "tools/debug/session/cuda_settings.h"

namespace heddle::debug {
namespace {

constexpr std::pair<const char*, const char*> kSettings[] = {
    {"api_failures", "ignore stop hide ignore_all stop_all"},
    {"break_on_launch", "none application system all"},
    {"coalescing", "on off"},
    {"kernel_events", "none application system all"},
    {"launch_blocking", "off on"},
    {"memcheck", "off on"},
    {"context_events", "off on"},
    {"step_divergent_lanes", "on off"},
    {"thread_selection", "logical physical"},
    // These tune how cuda-gdb talks to a real GPU.
    {"device_resume_on_cpu_dynamic_function_call", "on off"},
    {"disassemble_from", ""},
    {"disassemble_per", ""},
    {"driver_log_level", ""},
    {"driver_logs", "on off"},
    {"kernel_events_depth", ""},
    {"notify", ""},
    {"printf_flushing", "off on"},
    {"ptx_cache", "on off"},
    {"single_stepping_optimizations", "on off"},
    {"value_extrapolation", "off on"},
};

std::optional<std::string> completed(const std::string& start, const Words& choices) {
  if (contains(choices, start)) return start;
  Words matches = choices;
  std::erase_if(matches, [&](const std::string& choice) { return !abbreviates(start, choice); });
  return matches.size() == 1 ? std::optional(matches[0]) : std::nullopt;
}

}  // namespace

Words CudaSettings::names() {
  Words all;
  for (const auto& [name, values] : kSettings) all.emplace_back(name);
  return all;
}

Words CudaSettings::values_of(const std::string& name) {
  for (const auto& [known, values] : kSettings) {
    if (name == known) return words_of(values);
  }
  return {};
}

bool CudaSettings::is_ignored(const std::string& name) {
  return contains(
      Words{"context_events", "launch_blocking", "step_divergent_lanes", "thread_selection"}, name);
}

std::string CudaSettings::full_name(const std::string& name) {
  if (const auto whole = completed(name, names())) return *whole;
  fail("Undefined set cuda command: \"{}\".  Try \"help set cuda\".", name);
}

void CudaSettings::set(const std::string& name, const std::string& value) {
  const Words choices = values_of(full_name(name));
  std::string word = lower_case(value);
  if (contains(choices, "on")) {
    if (contains(Words{"", "1", "yes", "true", "enable"}, word)) word = "on";
    if (contains(Words{"0", "no", "false", "disable"}, word)) word = "off";
  }
  const std::optional<std::string> choice = choices.empty() ? word : completed(word, choices);
  if (!choice)
    fail("Undefined item: \"{}\". Valid arguments are {}.", value, joined(choices, ", "));
  values_[full_name(name)] = *choice;
}

std::string CudaSettings::get(const std::string& name) const {
  const std::string whole = full_name(name);
  if (values_.contains(whole)) return values_.at(whole);
  return values_of(whole).empty() ? "default" : values_of(whole).front();
}

// Heddle launches no kernels of its own, so "system" is as "none".
Settings CudaSettings::for_device() const {
  const auto covers_programs = [&](const char* name) { return get(name).starts_with('a'); };
  const std::string failures = get("api_failures");
  return {.break_on_launch = covers_programs("break_on_launch"),
          .kernel_events = covers_programs("kernel_events"),
          .api_failures = failures == "hide"         ? Settings::kHide
                          : failures == "stop"       ? Settings::kStop
                          : failures == "ignore_all" ? Settings::kWarnAll
                          : failures == "stop_all"   ? Settings::kStopAll
                                                     : Settings::kWarn};
}

}  // namespace heddle::debug
