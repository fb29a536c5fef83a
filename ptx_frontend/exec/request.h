// The definition of every memory access. Handlers with direct pointers are short cuts to it.
#pragma once

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {

// Checks the request's addresses, which are in the access's own space, serves those in shared
// memory and sends the rest to the ports. Throws LaneFault.
void complete(MemoryRequest& request, Context& context);

// The handler of any load, store or atomic.
void access_by_request(const Op& op, Context& context, LaneMask lanes);

// Reads one lane's aligned value of up to 8 bytes at a generic address.
uint64_t read_generic(Context& context, unsigned lane, uint64_t address, uint8_t bytes);

}  // namespace heddle::ptx
