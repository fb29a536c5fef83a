// The definition of every memory access. Handlers with direct pointers are short cuts to it.
#pragma once

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {

// The handler of any load, store or atomic. It checks the addresses, serves those in shared memory,
// and sends the rest to the ports or leaves them in Context::deferred. Throws LaneFault.
void access_by_request(const Op& op, Context& context, LaneMask lanes);

// Moves what those lanes have loaded into their registers.
void write_results(const Op& op, const Context& context, const MemoryRequest& request,
                   LaneMask lanes);

// Reads one lane's aligned value of up to 8 bytes at a generic address.
uint64_t read_generic(Context& context, unsigned lane, uint64_t address, uint8_t bytes);

}  // namespace heddle::ptx
