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

// Where in shared memory an access lies that may lie nowhere else. Throws LaneFault.
uint32_t checked_shared_offset(const Access& access, const Context& context, unsigned lane,
                               uint64_t address);

// The same, with a short cut for the usual case.
inline uint32_t shared_offset(const Access& access, const Context& context, unsigned lane,
                              uint64_t address) {
  const bool is_plain = access.space == Space::kShared && address < context.shared_bytes &&
                        (address & (access.bytes - 1)) == 0;
  return is_plain ? address : checked_shared_offset(access, context, lane, address);
}

// Reads one lane's aligned value of up to 8 bytes at a generic address.
uint64_t read_generic(Context& context, unsigned lane, uint64_t address, uint8_t bytes);

}  // namespace heddle::ptx
