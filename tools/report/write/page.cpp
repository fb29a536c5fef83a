// Puts the report into the page as JSON, in the shapes that page/types.d.ts declares.
#include <fmt/core.h>

#include <ostream>

#include "tools/report/json.h"
#include "tools/report/write/writers.h"

namespace heddle::report {
namespace {

// A class, so that its functions can call each other in any order.
class Encoder {
 public:
  static std::string json(const Report& report) {
    return object("runs", report.runs, "comparison", report.comparison);
  }

 private:
  template <class Value, class... Rest>
  static std::string members(const char* key, const Value& value, const Rest&... rest) {
    std::string text = fmt::format("\"{}\":{}", key, json(value));
    if constexpr (sizeof...(rest) > 0) text += ',' + members(rest...);
    return text;
  }

  template <class... Members>
  static std::string object(const Members&... all) {
    return '{' + members(all...) + '}';
  }

  template <class Item>
  static std::string json(const std::vector<Item>& items) {
    std::string text = "[";
    for (const Item& item : items) text.append(text.size() > 1 ? "," : "").append(json(item));
    return text + ']';
  }

  static std::string json(const std::string& text) { return json_string(text); }

  static std::string json(double number) {
    const std::string text = number_text(number);
    return text.empty() ? "null" : text;
  }

  static std::string json(const Cell& cell) {
    return std::visit([](const auto& value) { return json(value); }, cell);
  }

  static std::string json(const Column& column) {
    return object("name", column.name, "unit", column.unit, "plot", column.plot);
  }

  static std::string json(const Table& table) {
    return object("id", table.id, "title", table.title, "note", table.note, "columns",
                  table.columns, "rows", table.rows);
  }

  static std::string json(const std::optional<Culprit>& culprit) {
    if (!culprit) return "null";
    return object("role", culprit->role, "location", culprit->location, "text", culprit->text,
                  "path", culprit->path, "line", static_cast<double>(culprit->line));
  }

  static std::string json(const Finding& finding) {
    return object("title", finding.title, "summary", finding.summary, "evidence", finding.evidence,
                  "culprit", finding.culprit, "advice", finding.advice);
  }

  static std::string json(const KernelReport& kernel) {
    return object("label", kernel.label, "mode", kernel.mode, "facts", kernel.facts, "findings",
                  kernel.findings, "notes", kernel.notes, "tables", kernel.tables);
  }

  static std::string json(const RunReport& run) {
    std::vector<KernelReport> detailed;
    for (const KernelReport& kernel : run.kernels) {
      if (!kernel.tables.empty()) detailed.push_back(kernel);
    }
    return object("path", run.path, "facts", run.facts, "notes", run.notes, "kernels", detailed,
                  "tables", run.tables);
  }

  static std::string json(const Comparison& comparison) {
    return object("sentences", comparison.sentences, "tables", comparison.tables);
  }
};

}  // namespace

void write_page(const Report& report, std::ostream& file) {
  file << kPageStart << Encoder::json(report) << kPageEnd;
}

}  // namespace heddle::report
