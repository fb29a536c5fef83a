// The state that expressions read and write. Whoever runs the kernel supplies it.
#pragma once

#include <span>

#include "ptx_frontend/debug/types.h"
#include "ptx_frontend/exec/op.h"
#include "ptx_frontend/launch.h"

namespace heddle::debug {

// Addresses are generic: shared and local memory lie in their windows, and constants and parameters
// at the virtual addresses that the Launch gives. Both throw Error.
class Memory {
 public:
  virtual ~Memory() = default;

  virtual void read(uint64_t address, std::span<uint8_t> bytes) = 0;
  virtual void write(uint64_t address, std::span<const uint8_t> bytes) = 0;
};

class Thread : public Memory {
 public:
  struct Call {
    uint32_t position = 0;  // Of its next op or, in a caller, of the call.
    uint32_t stack = 0;     // Where the function's variables start in local memory.
  };

  // `call` counts in `calls`, and `offset` is that of a row in the frame. Both throw Error.
  virtual uint64_t read_register(size_t call, uint32_t offset, ptx::Storage storage) = 0;
  virtual void write_register(size_t call, uint32_t offset, ptx::Storage storage,
                              uint64_t value) = 0;

  const ptx::Launch* launch = nullptr;
  ptx::Placement placement;
  uint32_t index = 0;       // In its block, with x fastest.
  std::vector<Call> calls;  // The innermost first.
};

}  // namespace heddle::debug
