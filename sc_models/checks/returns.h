// Finds the early returns in a function's source. PTX shows them as branches like any other.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heddle::checks {

// A return or a goto, or a macro that may hold one.
struct Return {
  uint32_t line = 0;
  uint32_t condition = 0;  // The line of the latest `if`, or 0.
};

// Those from line `first` to `last` that can keep a thread from the barrier at line `barrier`.
// Nothing if the file cannot be read.
std::optional<std::vector<Return>> find_returns(const std::string& file, uint32_t first,
                                                uint32_t last, uint32_t barrier);

}  // namespace heddle::checks
