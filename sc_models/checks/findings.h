#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "sc_models/checks/allocations.h"

namespace heddle::checks {

std::string counted(uint64_t count, std::string_view thing);

// Prints each finding when it is first made, and at the end how often each came.
class Findings {
 public:
  using Printer = std::function<void(const std::string& text)>;

  explicit Findings(Printer print) : print_(std::move(print)) {}

  // How often the finding with that one-line summary has come: 0 if it is new. It lasts.
  uint64_t& tally(const std::string& summary);
  // For a new one.
  void print(const std::string& text);
  void warn_of_leaks(const Allocations& allocations) const;
  void summarise() const;

  uint64_t count() const { return tallies_.size(); }

 private:
  Printer print_;
  std::map<std::string, uint64_t> tallies_;
  std::deque<const std::pair<const std::string, uint64_t>*> in_order_;
};

}  // namespace heddle::checks
