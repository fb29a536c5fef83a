#include <fmt/format.h>

#include <algorithm>

#include "tools/report/text.h"
#include "tools/report/write/writers.h"

namespace heddle::report {
namespace {

constexpr size_t kMaxKernels = 5;

std::string summary_of(const KernelReport& kernel) {
  std::string text = fmt::format("  {}: {}\n", kernel.label, kernel.facts);
  // The run's own note covers all loosely timed kernels.
  if (kernel.mode == "at" || kernel.is_partial) {
    for (const std::string& note : kernel.notes) text += fmt::format("    {}\n", note);
  }
  if (kernel.findings.empty()) return text;
  const Finding& limiter = kernel.findings[0];
  text += fmt::format("    {} ({})\n", limiter.title, fmt::join(limiter.evidence, "; "));
  if (limiter.culprit) {
    text += fmt::format("    {}: {}\n", limiter.culprit->location,
                        printable(limiter.culprit->text, 100));
  }
  for (size_t i = 1; i < kernel.findings.size(); ++i) {
    const Finding& other = kernel.findings[i];
    text += fmt::format("    also: {}{}\n", other.title,
                        other.culprit ? ", at " + other.culprit->location : "");
  }
  return text;
}

std::string rest_of(size_t count) {
  return count > kMaxKernels ? fmt::format("  and {} more\n", count - kMaxKernels) : "";
}

}  // namespace

std::string summary_of(const Report& report) {
  std::string text;
  const bool compares = report.runs.size() > 1;
  for (const RunReport& run : report.runs) {
    const char* letter = !compares ? "" : &run == &report.runs[0] ? "A = " : "B = ";
    text += fmt::format("{}{}: {}\n", letter, run.path, run.facts);
    for (const std::string& note : run.notes) text += fmt::format("  {}\n", note);
    if (compares) continue;
    for (size_t i = 0; i < std::min(run.kernels.size(), kMaxKernels); ++i)
      text += summary_of(run.kernels[i]);
    text += rest_of(run.kernels.size());
  }
  if (!compares) return text;
  const std::vector<std::string>& sentences = report.comparison.sentences;
  for (size_t i = 0; i < std::min(sentences.size(), kMaxKernels); ++i) text += sentences[i] + '\n';
  return text + rest_of(report.comparison.tables[0].rows.size());
}

}  // namespace heddle::report
