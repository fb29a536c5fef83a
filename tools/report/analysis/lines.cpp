#include "tools/report/analysis/lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "tools/report/analysis/figures.h"
#include "tools/report/text.h"

namespace heddle::report {
namespace {

constexpr size_t kMaxLineBytes = 240;
constexpr size_t kMaxPtxRows = 2000;
constexpr size_t kMaxSourceLines = 500;
constexpr uint64_t kContextLines = 2;

// A source's id and a line of it; or 0 and a line of the PTX.
using Place = std::pair<uint64_t, uint64_t>;

Place place_of(const CodeRow& row) {
  return row.source != 0 && row.source_line != 0 ? Place{row.source, row.source_line}
                                                 : Place{0, row.ptx_line};
}

void for_each_row(const Run& run, const Kernel& kernel,
                  const std::function<void(const CodeRow&, const Costs&)>& visit) {
  for (const auto& [code, costs] : kernel.costs) {
    const std::vector<CodeRow>& rows = run.codes.at(code);
    for (size_t i = 0; i < rows.size(); ++i) visit(rows[i], costs[i]);
  }
}

// Finds the lines of a text in rising order.
class LineFinder {
 public:
  explicit LineFinder(std::string_view text) : rest_(text) {}

  std::optional<std::string> find(uint64_t number) {
    for (; number_ < number && !rest_.empty(); ++number_)
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size() - 1) + 1);
    if (rest_.empty()) return std::nullopt;
    std::string_view line = rest_.substr(0, rest_.find('\n'));
    if (line.ends_with('\r')) line.remove_suffix(1);
    return printable(line, kMaxLineBytes);
  }

 private:
  std::string_view rest_;
  uint64_t number_ = 1;
};

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

std::string_view opcode_onward(const CodeRow& row) {
  const std::string_view text = without_indent(row.text);
  return text.starts_with('@') ? without_indent(text.substr(std::min(text.find(' '), text.size())))
                               : text;
}

// Keeps the `limit` items with the most cycles, in their order. Returns whether any went.
template <class Key>
bool keep_costliest(std::vector<std::pair<Key, Costs>>& items, size_t limit) {
  if (items.size() <= limit) return false;
  std::vector<size_t> order(items.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = i;
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return items[a].second[kCycles] > items[b].second[kCycles];
  });
  order.resize(limit);
  std::sort(order.begin(), order.end());
  for (size_t i = 0; i < limit; ++i) items[i] = items[order[i]];
  items.resize(limit);
  return true;
}

Table listing(const char* id, const char* title, std::vector<Column> columns) {
  columns.insert(columns.end(), {{"Time", "%"}, {"Lanes"}});
  for (const std::string_view name : kCostNames) columns.push_back({std::string(name)});
  return {id, title, std::move(columns)};
}

void add_row(Table& table, std::vector<Cell> cells, const Costs& costs, double all_cycles) {
  const auto or_blank = [](double value) { return value > 0 ? value : kUnknown; };
  cells.emplace_back(or_blank(100 * ratio(costs[kCycles], all_cycles)));
  cells.emplace_back(ratio(costs[kActiveLanes], costs[kIssued]));
  for (const double value : costs) cells.emplace_back(or_blank(value));
  table.rows.push_back(std::move(cells));
}

Table ptx_listing(const Run& run, const Kernel& kernel, double all_cycles) {
  Table table = listing("ptx", "PTX", {{"File"}, {"Line"}, {"PTX line"}, {"Text"}});
  std::vector<std::pair<const CodeRow*, Costs>> rows;
  for_each_row(run, kernel,
               [&](const CodeRow& row, const Costs& costs) { rows.emplace_back(&row, costs); });
  if (keep_costliest(rows, kMaxPtxRows))
    table.note = fmt::format("Only the {} costliest rows are listed.", whole(kMaxPtxRows));
  for (const auto& [row, costs] : rows) {
    const auto [source, line] = place_of(*row);
    add_row(table,
            {source != 0 ? run.sources.at(source).path : "",
             source != 0 ? static_cast<double>(line) : kUnknown, static_cast<double>(row->ptx_line),
             row->text},
            costs, all_cycles);
  }
  return table;
}

Table source_listing(const Run& run, const Kernel& kernel, double all_cycles) {
  Table table = listing("source", "CUDA source", {{"File"}, {"Line"}, {"Text"}});
  std::map<Place, Costs> lines;
  for_each_row(run, kernel, [&](const CodeRow& row, const Costs& costs) {
    if (const Place place = place_of(row); place.first != 0) add(lines[place], costs);
  });
  std::vector<std::pair<Place, Costs>> used(lines.begin(), lines.end());
  if (keep_costliest(used, kMaxSourceLines))
    table.note = fmt::format("Only the {} costliest lines are listed.", kMaxSourceLines);
  std::map<uint64_t, std::set<uint64_t>> shown;
  for (const auto& [place, costs] : used) {
    const uint64_t first = place.second - std::min(place.second - 1, kContextLines);
    for (uint64_t i = 0; i <= place.second - first + kContextLines; ++i)
      shown[place.first].insert(first + i);
  }
  for (const auto& [id, numbers] : shown) {
    const Source& source = run.sources.at(id);
    LineFinder finder(source.text);
    for (const uint64_t number : numbers) {
      const std::optional<std::string> text = finder.find(number);
      if (!text && !lines.contains({id, number})) continue;
      add_row(table, {source.path, static_cast<double>(number), text.value_or("")},
              lines[{id, number}], all_cycles);
    }
  }
  return table;
}

}  // namespace

Measure cost(Cost kind) {
  return [kind](const CodeRow&, const Costs& costs) { return costs[kind]; };
}

Measure wasted_sectors() {
  return [](const CodeRow&, const Costs& costs) {
    return std::max(0.0, costs[kGlobalSectors] - costs[kGlobalIdealSectors]);
  };
}

Measure only(bool (*is_wanted)(const CodeRow&), const Measure& measure) {
  return [=](const CodeRow& row, const Costs& costs) {
    return is_wanted(row) ? measure(row, costs) : 0;
  };
}

bool is_atomic(const CodeRow& row) {
  return opcode_onward(row).starts_with("atom.") || opcode_onward(row).starts_with("red.");
}

bool is_barrier(const CodeRow& row) {
  return opcode_onward(row).starts_with("bar") || opcode_onward(row).starts_with("mbarrier");
}

double total(const Run& run, const Kernel& kernel, const Measure& measure) {
  double sum = 0;
  for_each_row(run, kernel,
               [&](const CodeRow& row, const Costs& costs) { sum += measure(row, costs); });
  return sum;
}

std::optional<Culprit> blame(const Run& run, const Kernel& kernel, const Measure& measure,
                             std::string_view what) {
  std::map<Place, double> sums;
  const CodeRow* worst = nullptr;
  double most = 0, all = 0;
  for_each_row(run, kernel, [&](const CodeRow& row, const Costs& costs) {
    const double value = measure(row, costs);
    if (value <= 0) return;
    all += value;
    if (const double sum = sums[place_of(row)] += value; sum > most) {
      most = sum;
      worst = &row;
    }
  });
  if (worst == nullptr) return std::nullopt;
  const auto [id, line] = place_of(*worst);
  Culprit culprit{fmt::format("{} of {}", percent(most / all), what),
                  fmt::format("PTX line {}", line), worst->text, "", line};
  if (id != 0) {
    const Source& source = run.sources.at(id);
    culprit.path = source.path;
    culprit.location =
        fmt::format("{}:{}", std::filesystem::path(source.path).filename().string(), line);
    culprit.text = LineFinder(source.text).find(line).value_or(worst->text);
  }
  culprit.text = std::string(without_indent(culprit.text));
  return culprit;
}

std::vector<Table> listings(const Run& run, const Kernel& kernel) {
  const double all_cycles = total(run, kernel, cost(kCycles));
  return {source_listing(run, kernel, all_cycles), ptx_listing(run, kernel, all_cycles)};
}

}  // namespace heddle::report
