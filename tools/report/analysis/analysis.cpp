#include "tools/report/analysis/analysis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sc_models/config/keys.h"
#include "tools/report/analysis/limiters.h"
#include "tools/report/analysis/lines.h"
#include "tools/report/analysis/tables.h"
#include "tools/report/text.h"

namespace heddle::report {
namespace {

constexpr double kLaunchDominates = 0.5;

void append(std::vector<Table>& tables, std::vector<Table> more) {
  for (Table& table : more) {
    if (!table.rows.empty()) tables.push_back(std::move(table));
  }
}

std::vector<std::string> notes_on(const Figures& figures) {
  const Kernel& kernel = figures.kernel;
  std::vector<std::string> notes;
  const auto launches = [](double count) { return counted(count, "launch", "launches"); };
  if (kernel.unended > 0) {
    notes.push_back(fmt::format("The profile is cut off during {}, which {}.",
                                launches(kernel.unended),
                                kernel.is_cycle_level ? "only the samples up to there stand for"
                                                      : "the figures leave out"));
  }
  if (kernel.stopped > 0)
    notes.push_back(
        fmt::format("A fault, a reset or the cycle limit ended {}.", launches(kernel.stopped)));
  if (!kernel.is_cycle_level)
    notes.emplace_back(
        "It ran loosely timed, so its cycles are an estimate; --mode at gives the rest.");
  if (figures.launch_share >= kLaunchDominates) {
    notes.push_back(
        fmt::format("The launch itself dominates, with {} of the cycles. Use of the GPU "
                    "is judged over the rest.",
                    percent(figures.launch_share)));
  }
  if (kernel.overlapped)
    notes.emplace_back("It overlapped other launches, and its counters include their work.");
  if (kernel.shapes_differ)
    notes.emplace_back("Its launches differ in shape; the longest one's is shown and judged.");
  return notes;
}

std::vector<Table> tables_of(const Figures& figures, const std::vector<Metric>& metrics) {
  Table known{"metrics", "Metrics", {{"Metric"}, {"Value"}, {"Unit"}}};
  for (const Metric& metric : metrics) {
    if (!std::isnan(metric.value)) known.rows.push_back({metric.name, metric.value, metric.unit});
  }
  std::vector<Table> tables;
  append(tables, {known, roofline(figures)});
  append(tables, counter_tables(figures));
  append(tables, time_tables(figures.run, figures.kernel.activity));
  append(tables, latency_tables(figures.run, figures.kernel.activity.latency));
  append(tables, listings(figures.run, figures.kernel));
  return tables;
}

KernelReport report_on(const Run& run, const Kernel& kernel, double all_cycles, bool in_detail) {
  const Figures figures(run, kernel);
  KernelReport report{.name = printable(kernel.name, SIZE_MAX),
                      .label = kernel_label(kernel.name),
                      .mode = kernel.is_cycle_level ? "at" : "lt",
                      .cycles = kernel.cycles,
                      .elapsed = kernel.elapsed.cycles(),
                      .seconds = kernel.elapsed.cycles() / figures.peaks.clock,
                      .is_partial = kernel.unended + kernel.stopped > 0,
                      .findings = find_limiters(figures),
                      .notes = notes_on(figures),
                      .metrics = metrics_of(figures)};
  report.facts =
      fmt::format("{} cycles{}, {} of {} × {}", whole(kernel.cycles),
                  all_cycles > kernel.cycles
                      ? fmt::format(" ({} of the run)", percent(kernel.cycles / all_cycles))
                      : "",
                  counted(kernel.launches, "launch", "launches"),
                  counted(kernel.shape.blocks(), "block", "blocks"),
                  counted(kernel.shape.threads(), "thread", "threads"));
  if (in_detail) report.tables = tables_of(figures, report.metrics);
  return report;
}

// Overloads have one label, and so do long names that differ only at the end.
void tell_labels_apart(std::vector<KernelReport>& kernels) {
  std::map<std::string, std::set<std::string>> names;
  for (const KernelReport& kernel : kernels) names[kernel.label].insert(kernel.name);
  for (KernelReport& kernel : kernels) {
    const std::set<std::string>& alike = names[kernel.label];
    if (alike.size() > 1)
      kernel.label +=
          fmt::format(" #{}", 1 + std::distance(alike.begin(), alike.find(kernel.name)));
  }
}

Table overview(const std::vector<KernelReport>& kernels) {
  Table table{"kernels", "Kernels", {{"Kernel"}, {"Mode"}, {"Limiter"}, {"Line"}}};
  for (const KernelReport& kernel : kernels) {
    const bool has_line = !kernel.findings.empty() && kernel.findings[0].culprit;
    std::vector<Cell> cells{kernel.label, kernel.mode, kernel.limiter(),
                            has_line ? kernel.findings[0].culprit->location : ""};
    for (const Metric& metric : kernel.metrics) {
      if (table.rows.empty()) table.columns.push_back({metric.name, metric.unit});
      cells.emplace_back(metric.value);
    }
    cells.emplace_back(kernel.name);
    table.rows.push_back(std::move(cells));
  }
  table.columns.push_back({"Name in the PTX"});
  return table;
}

std::vector<std::string> notes_on(const Run& run) {
  std::vector<std::string> notes;
  if (run.is_cut_off) notes.emplace_back("The file is cut off, and was read as far as it goes.");
  if (run.is_statistics) {
    notes.emplace_back(
        "This is a --stats file, which has only totals; --profile gives the rest: "
        "limiters, lines, time plots and latency.");
  }
  if (run.kernels.empty()) notes.emplace_back("It holds no kernel.");
  if (std::any_of(run.kernels.begin(), run.kernels.end(),
                  [](const Kernel& kernel) { return !kernel.is_cycle_level; }))
    notes.emplace_back("Loosely timed launches have only totals; --mode at gives the rest.");
  if (run.lost_detail)
    notes.emplace_back("Some detail did not fit the reader's memory; the totals are complete.");
  if (run.kernels.size() > kDetailedKernels)
    notes.push_back(
        fmt::format("Only the {} longest kernels are shown in detail.", kDetailedKernels));
  return notes;
}

}  // namespace

RunReport analyse(const Run& run) {
  RunReport report{.path = run.path, .notes = notes_on(run)};
  std::multimap<double, const Kernel*, std::greater<>> longest_first;
  double cycles = 0, launches = 0;
  for (const Kernel& kernel : run.kernels) {
    longest_first.emplace(kernel.cycles, &kernel);
    cycles += kernel.cycles;
    launches += kernel.launches;
  }
  for (const auto& entry : longest_first) {
    report.kernels.push_back(
        report_on(run, *entry.second, cycles, report.kernels.size() < kDetailedKernels));
  }
  tell_labels_apart(report.kernels);
  report.facts = fmt::format("{} of {}, {} cycles", counted(launches, "launch", "launches"),
                             counted(static_cast<double>(run.kernels.size()), "kernel", "kernels"),
                             whole(run.elapsed.cycles()));

  Table configuration{"configuration", "Configuration", {{"Key"}, {"Value"}}};
  if (run.config) {
    report.facts += " on " + printable(run.config->name);
    for (const ConfigKey& key : config_keys()) {
      report.settings.emplace_back(key.name, printable(key.get(*run.config)));
      configuration.rows.push_back({key.name, report.settings.back().second});
    }
  }
  append(report.tables, {overview(report.kernels), configuration});
  if (std::count_if(run.kernels.begin(), run.kernels.end(), std::mem_fn(&Kernel::is_cycle_level)) >
      1) {
    append(report.tables, time_tables(run, run.activity));
    append(report.tables, latency_tables(run, run.activity.latency));
  }
  return report;
}

}  // namespace heddle::report
