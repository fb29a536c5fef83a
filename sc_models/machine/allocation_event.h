#pragma once

#include <cstdint>

#include "heddle/registers.h"

namespace heddle {

// A driver's note has taken effect. A reset is an event too, and so is a write through the
// aperture, which counts as HEDDLE_NOTE_EXPORTED.
struct AllocationEvent {
  uint32_t kind = HEDDLE_NOTE_UNUSED;
  uint64_t address = 0;
  uint64_t bytes = 0;
  bool is_reset = false;
};

}  // namespace heddle
