#include <algorithm>

#include "tools/debug/session/tables.h"

namespace heddle::debug {
namespace {

std::vector<size_t> widths_of(const Table& table) {
  std::vector<size_t> widths;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    widths.push_back(std::string_view(table.columns[i].heading).size());
    for (const Table::Row& row : table.rows) widths[i] = std::max(widths[i], row.cells[i].size());
  }
  return widths;
}

}  // namespace

std::string Table::text() const {
  if (rows.empty()) return fmt::format("No CUDA {}.\n{}", subject, note);
  Table shown = *this;
  for (size_t i = columns.size(); i-- > 0;) {
    const std::string_view column = columns[i].name;
    const bool is_in_heading = column == "kernel" && rows[0].group.starts_with("Kernel");
    if (is_in_heading) shown.columns.erase(shown.columns.begin() + i);
    for (Row& row : shown.rows) {
      if (column == "filename") row.cells[i] = base_name(row.cells[i]);
      if (is_in_heading) row.cells.erase(row.cells.begin() + i);
    }
  }
  Row headings;
  for (const Column& column : shown.columns) headings.cells.emplace_back(column.heading);
  shown.rows.insert(shown.rows.begin(), headings);

  const std::vector<size_t> widths = widths_of(shown);
  std::string all;
  std::string group;
  for (const Row& row : shown.rows) {
    if (row.group != group) all.append(group = row.group).append("\n");
    for (size_t i = 0; i < widths.size(); ++i) {
      const size_t spare = widths[i] - row.cells[i].size();
      const size_t before = spare * (shown.columns[i].alignment + 1) / 2;
      all.append(before, ' ').append(row.cells[i]).append(spare - before + 1, ' ');
    }
    all.erase(all.find_last_not_of(' ') + 1).append("\n");
  }
  return all + note;
}

Field Table::field() const {
  const std::vector<size_t> widths = widths_of(*this);
  Fields header;
  for (size_t i = 0; i < columns.size(); ++i) {
    header.push_back(Field::tuple("", {{"width", widths[i]},
                                       {"alignment", std::to_string(columns[i].alignment)},
                                       {"col_name", columns[i].name},
                                       {"colhdr", columns[i].heading}}));
  }
  Fields body;
  for (const Row& row : rows) {
    Fields& cells = body.emplace_back(Field::tuple(name + "Row", {})).items;
    for (size_t i = 0; i < columns.size(); ++i) cells.emplace_back(columns[i].name, row.cells[i]);
  }
  Field table =
      Field::tuple(name + "Table", {{"nr_rows", rows.size()}, {"nr_cols", columns.size()}});
  table.set(Field::list("hdr", std::move(header)));
  table.set(Field::list("body", std::move(body)));
  return table;
}

}  // namespace heddle::debug
