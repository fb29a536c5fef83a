// What a report says. The page, the terminal and the CSV files only show this.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/report/analysis/table.h"
#include "tools/report/run.h"

namespace heddle::report {

struct Culprit {
  std::string role;      // As in "Causes 98% of the conflicts".
  std::string location;  // As in "saxpy.cu:12" or "PTX line 40".
  std::string text;
  std::string path;  // Empty for a line of PTX.
  uint64_t line = 0;
};

// One thing that holds a kernel back.
struct Finding {
  std::string title;
  std::string summary;
  std::vector<std::string> evidence;
  std::optional<Culprit> culprit;
  std::string advice;
};

struct Metric {
  std::string name;
  double value = kUnknown;
  std::string unit;
};

struct KernelReport {
  std::string name;
  std::string label;
  std::string mode;
  double cycles = 0;
  double elapsed = 0;  // Cycles in which any of its launches ran.
  double seconds = kUnknown;
  bool is_partial = false;
  std::string facts;
  std::vector<Finding> findings;  // The first is the limiter. None if it cannot be judged.
  std::vector<std::string> notes;
  std::vector<Metric> metrics;  // The same ones for each kernel.
  std::vector<Table> tables;    // Only for the longest kernels.

  std::string limiter() const { return findings.empty() ? "" : findings[0].title; }
};

struct RunReport {
  std::string path;
  std::string facts;
  std::vector<std::string> notes;
  std::vector<KernelReport> kernels;  // The longest first.
  std::vector<Table> tables;
  std::vector<std::pair<std::string, std::string>> settings;
};

struct Comparison {
  std::vector<std::string> sentences;
  std::vector<Table> tables;
};

struct Report {
  std::vector<RunReport> runs;
  Comparison comparison;
};

constexpr size_t kDetailedKernels = 24;

RunReport analyse(const Run& run);
Comparison compare(const RunReport& before, const RunReport& after);

}  // namespace heddle::report
