// Every figure of a report is in a table, so all that the page draws can be exported.
#pragma once

#include <limits>
#include <string>
#include <variant>
#include <vector>

namespace heddle::report {

// A figure that the input does not give. It spreads through arithmetic, and fails each comparison.
constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

inline double ratio(double part, double all) { return all > 0 ? part / all : kUnknown; }

using Cell = std::variant<double, std::string>;

struct Column {
  std::string name;
  std::string unit;
  std::string plot;  // The time plot that shows it, if any.
};

struct Table {
  std::string id;  // Names its CSV file, and tells the page how to draw it.
  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::string note;
};

}  // namespace heddle::report
