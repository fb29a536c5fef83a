// The three forms of a report.
#pragma once

#include <iosfwd>
#include <map>
#include <string>
#include <string_view>

#include "tools/report/analysis/analysis.h"

namespace heddle::report {

void write_page(const Report& report, std::ostream& file);

// A few lines for the terminal.
std::string summary_of(const Report& report);

// The text of each file, by its name.
std::map<std::string, std::string> csv_files(const Report& report);

// Whole numbers in full and others to six digits; empty for an unknown one.
std::string number_text(double number);

// The page with its styles and scripts, in two parts, which the build makes. The data go between.
extern const std::string_view kPageStart;
extern const std::string_view kPageEnd;

}  // namespace heddle::report
