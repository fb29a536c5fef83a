#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tools/report/analysis/analysis.h"

namespace heddle::report {
namespace {

using Pair = std::pair<const KernelReport*, const KernelReport*>;

// Kernels match by name: in the same mode if they can, and then without their parameters' types.
std::vector<Pair> match(const RunReport& before, const RunReport& after) {
  std::vector<Pair> pairs;
  pairs.reserve(before.kernels.size() + after.kernels.size());
  for (const KernelReport& kernel : before.kernels) pairs.emplace_back(&kernel, nullptr);
  std::set<const KernelReport*> taken;
  using Rule = bool (*)(const KernelReport&, const KernelReport&);
  for (const Rule is_same : std::initializer_list<Rule>{
           [](auto&a, auto&b) { return a.name == b.name && a.mode == b.mode; },
           [](auto&a, auto&b) { return a.name == b.name; },
           [](auto&a, auto&b) { return a.label == b.label; }}) {
    for (Pair& pair : pairs) {
      for (const KernelReport& other : after.kernels) {
        if (pair.second == nullptr && is_same(*pair.first, other) && taken.insert(&other).second)
          pair.second = &other;
      }
    }
  }
  for (const KernelReport& other : after.kernels) {
    if (!taken.contains(&other)) pairs.emplace_back(nullptr, &other);
  }
  return pairs;
}

// The clocks may differ, so time counts where both runs have it.
double speed_up(const KernelReport& before, const KernelReport& after) {
  const double by_time = ratio(before.seconds, after.seconds);
  return std::isnan(by_time) ? ratio(before.elapsed, after.elapsed) : by_time;
}

std::string describe(const KernelReport& before, const KernelReport& after) {
  const double factor = speed_up(before, after);
  std::string text = !(factor > 0)                  ? "has no time to compare"
                     : std::abs(factor - 1) < 0.005 ? "takes the same time in B"
                     : factor > 1                   ? fmt::format("is {:.2f}× faster in B", factor)
                                  : fmt::format("is {:.2f}× slower in B", 1 / factor);
  if (!before.findings.empty() && !after.findings.empty()) {
    text += before.limiter() == after.limiter() ? "; its limiter is still " + after.limiter()
                                                : fmt::format("; its limiter changed from {} to {}",
                                                              before.limiter(), after.limiter());
  }
  if (before.elapsed < before.cycles || after.elapsed < after.cycles)
    text += "; its launches overlap";
  if (before.mode != after.mode) text += "; the modes differ";
  if (before.is_partial || after.is_partial) text += "; it did not finish in both";
  return fmt::format("{} {}.", before.label, text);
}

void add_metrics(Table& table, const KernelReport& before, const KernelReport& after) {
  for (size_t i = 0; i < before.metrics.size(); ++i) {
    const double a = before.metrics[i].value, b = after.metrics[i].value;
    if (std::isnan(a) || std::isnan(b) || a == b) continue;
    table.rows.push_back({before.label, before.metrics[i].name, a, b, before.metrics[i].unit,
                          100 * ratio(b - a, a)});
  }
}

Table changed_settings(const RunReport& before, const RunReport& after) {
  Table table{"changed_configuration", "Changes in the configuration", {{"Key"}, {"A"}, {"B"}}};
  for (size_t i = 0; i < std::min(before.settings.size(), after.settings.size()); ++i) {
    const auto& [key, value] = before.settings[i];
    if (value != after.settings[i].second)
      table.rows.push_back({key, value, after.settings[i].second});
  }
  if (table.rows.empty()) {
    table.note = before.settings.empty() || after.settings.empty()
                     ? "Only profiles hold a configuration."
                     : "The configuration is the same.";
  }
  return table;
}

}  // namespace

Comparison compare(const RunReport& before, const RunReport& after) {
  Comparison result;
  Table kernels{"comparison",
                "Kernels",
                {{"Kernel"},
                 {"Cycles in A"},
                 {"Cycles in B"},
                 {"Speed-up", "×"},
                 {"Limiter in A"},
                 {"Limiter in B"}}};
  Table metrics{"changed_metrics",
                "Changes in the metrics",
                {{"Kernel"}, {"Metric"}, {"A"}, {"B"}, {"Unit"}, {"Change", "%"}}};
  for (const auto& [a, b] : match(before, after)) {
    const std::string& label = (a != nullptr ? a : b)->label;
    const bool is_in_both = a != nullptr && b != nullptr;
    kernels.rows.push_back({label, a != nullptr ? a->elapsed : kUnknown,
                            b != nullptr ? b->elapsed : kUnknown,
                            is_in_both ? speed_up(*a, *b) : kUnknown,
                            a != nullptr ? a->limiter() : "", b != nullptr ? b->limiter() : ""});
    if (is_in_both) add_metrics(metrics, *a, *b);
    result.sentences.push_back(
        is_in_both ? describe(*a, *b)
                   : fmt::format("{} runs only in {}.", label, a != nullptr ? "A" : "B"));
  }
  result.sentences.resize(std::min(result.sentences.size(), kDetailedKernels));
  if (metrics.rows.empty()) metrics.note = "No metric of a kernel that is in both runs changed.";
  result.tables = {kernels, metrics, changed_settings(before, after)};
  return result;
}

}  // namespace heddle::report
