// Where a variable lives while threads are at one position.
#pragma once

#include "ptx_frontend/debug/data_type.h"
#include "ptx_frontend/exec/op.h"

namespace heddle::debug {

struct Piece {
  enum Kind : uint8_t { kMissing, kRegister, kConstant };

  Kind kind = kMissing;
  uint64_t bytes = 0;
  uint32_t row = 0;  // Its offset in the frame.
  ptx::Storage storage = ptx::Storage::kWord;
  std::string constant;
};

struct Site {
  // If there are pieces as well, they hold the value and this is only its address.
  bool in_memory = false;
  ptx::Space space = ptx::Space::kGeneric;
  uint64_t offset = 0;  // For local memory, in the function's part of the stack.
  // The address counts from the value of the one piece instead.
  bool is_indirect = false;
  bool is_dynamic = false;  // It is as large as the launch's dynamic shared memory.

  std::vector<Piece> pieces;  // What they leave out is optimised away.
  bool is_read_only = false;  // Optimised code may have copies of its registers.
  std::string error;          // Why its place is unknown.
};

struct Variable {
  std::string name;
  const DataType* type = nullptr;
  Site site;
  bool is_argument = false;
};

}  // namespace heddle::debug
