#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "platforms/standalone/testbench.h"

namespace heddle::standalone {

struct Comparison {
  uint64_t wrong = 0;
  std::string report;  // Lines that show the first wrong elements; empty if there are none.
};

// `actual` and `expected` hold the elements of `buffer` that `expectation` covers.
Comparison compare(const Expectation& expectation, const Buffer& buffer, std::string_view actual,
                   std::string_view expected);

}  // namespace heddle::standalone
