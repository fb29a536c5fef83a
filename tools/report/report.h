// `heddle report`: says where a run's cycles went. docs/report.md has the rules and the limits.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace heddle::report {

// An input was refused. The message names the file and, where it has one, the line.
class ReportError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Options {
  std::vector<std::string> inputs;  // One profile or statistics file, or two to compare.
  std::string output;               // Empty for a name like the input's, in the current folder.
  std::string csv_folder;           // Empty for no CSV files.
};

// Writes the page and prints a summary on stdout. Throws ReportError and OutputError.
void make_report(const Options& options);

}  // namespace heddle::report
