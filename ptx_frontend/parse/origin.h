#pragma once

#include "ptx_frontend/errors.h"

namespace heddle::ptx {

// A line of the CUDA source, from .loc. Line 0 means none.
struct SourceLine {
  uint32_t file = 0;
  uint32_t line = 0;

  bool operator==(const SourceLine&) const = default;
};

// Where an instruction came from.
struct Origin {
  Position position;
  SourceLine innermost;
  SourceLine outermost;  // Differs where the code was inlined.
};

}  // namespace heddle::ptx
