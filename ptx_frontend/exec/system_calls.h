// The functions that PTX may call without defining them.
#pragma once

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {

// Operands: the result, the format's address and the arguments' address.
void system_vprintf(const Op& op, Context& context, LaneMask lanes);

// Operands: the addresses of the expression and the file, the line, and the function's address.
void system_assert_fail(const Op& op, Context& context, LaneMask lanes);

}  // namespace heddle::ptx
