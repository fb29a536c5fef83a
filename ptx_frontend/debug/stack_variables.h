#pragma once

#include <string>
#include <vector>

#include "ptx_frontend/exec/op.h"

namespace heddle::debug {

struct StackVariable {
  std::string name;
  uint64_t offset = 0;  // In the function's part of the stack.
  uint64_t bytes = 0;

  bool operator==(const StackVariable&) const = default;
};

// The source's variables in the local memory of one of the code's functions, by offset. There are
// none without -G. Those of different scopes may overlap, and temporaries lie between them.
std::vector<StackVariable> stack_variables(const ptx::Code& code, size_t function);

}  // namespace heddle::debug
