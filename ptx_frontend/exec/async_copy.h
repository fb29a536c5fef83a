// cp.async. Loosely timed, a copy is over at once; at cycle level the model says when.
#pragma once

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {

// The global address, the shared one, and how many of the access's bytes are copied.
enum CopyOperand : uint8_t { kCopyFrom, kCopyTo, kCopySize };

void start_copy(const Op& op, Context& context, LaneMask lanes);
// Writes what a deferred copy has read.
void finish_copy(const Context& context, const WarpAccess& access);

// For commit_group and wait_group, whose count is the op's offset.
void order_copies(const Op& op, Context& context, LaneMask lanes);

}  // namespace heddle::ptx
