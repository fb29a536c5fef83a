// The heap behind malloc() and free() in a kernel. All its state lies in the heap itself, so it
// lasts from one launch to the next.
#pragma once

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {

// Operands: the result, the size and the alignment.
void system_malloc(const Op& op, Context& context, LaneMask lanes);
// The operand is the address.
void system_free(const Op& op, Context& context, LaneMask lanes);

}  // namespace heddle::ptx
