#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heddle {

// A list of launches, such as "reduce,3,10-12,20-". Numbers count launches from 1. A name matches
// the PTX name, or the C++ name with or without its namespace.
class KernelSelection {
 public:
  // Throws ConfigError, whose message has neither a place nor the key's name yet.
  explicit KernelSelection(const std::string& text);

  bool selects(uint64_t number, const std::string& name, const std::string& demangled) const;
  bool empty() const { return ranges_.empty() && names_.empty(); }

 private:
  struct Range {
    uint64_t first;
    uint64_t last;
  };

  void add(const std::string& item);

  std::vector<Range> ranges_;
  std::vector<std::string> names_;
};

}  // namespace heddle
