#include <fmt/core.h>

#include <cmath>

#include "tools/report/write/writers.h"

namespace heddle::report {
namespace {

// The apostrophe keeps a spreadsheet from running the text as a formula.
std::string field_of(std::string text) {
  const size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string::npos)
    text.insert(0, "'");
  if (text.find_first_of("\",;") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// Tables of one kind share a file, in which `lead` tells their rows apart.
void append(std::string& file, const Table& table, const std::string& lead_header,
            const std::string& lead) {
  if (file.empty()) {
    file = lead_header;
    for (const Column& column : table.columns)
      file += field_of(column.name + (column.unit.empty() ? "" : " (" + column.unit + ")")) + ',';
    file.back() = '\n';
  }
  for (const std::vector<Cell>& row : table.rows) {
    file += lead;
    for (const Cell& cell : row) {
      const double* const number = std::get_if<double>(&cell);
      file +=
          (number != nullptr ? number_text(*number) : field_of(std::get<std::string>(cell))) + ',';
    }
    file.back() = '\n';
  }
}

}  // namespace

std::string number_text(double number) {
  if (!std::isfinite(number)) return "";
  return number == std::floor(number) ? fmt::format("{:.0f}", number)
                                      : fmt::format("{:.6g}", number);
}

std::map<std::string, std::string> csv_files(const Report& report) {
  std::map<std::string, std::string> files;
  for (const Table& table : report.comparison.tables)
    append(files[table.id + ".csv"], table, "", "");
  for (const RunReport& run : report.runs) {
    const char* prefix = report.runs.size() == 1 ? "" : &run == &report.runs[0] ? "a_" : "b_";
    for (const Table& table : run.tables) {
      const bool is_also_by_kernel = table.id != "kernels" && table.id != "configuration";
      append(files[fmt::format("{}{}{}.csv", prefix, is_also_by_kernel ? "run_" : "", table.id)],
             table, "", "");
    }
    for (const KernelReport& kernel : run.kernels) {
      for (const Table& table : kernel.tables) {
        append(files[prefix + table.id + ".csv"], table, "Kernel,Mode,",
               fmt::format("{},{},", field_of(kernel.label), kernel.mode));
      }
    }
  }
  return files;
}

}  // namespace heddle::report
