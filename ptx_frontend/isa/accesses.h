// What the rows of loads, stores, atomics and fences have in common.
#pragma once

#include "ptx_frontend/isa/decoder.h"

namespace heddle::ptx {

// What the modifiers say. A .b128 comes back as two .b64.
Access access_of(Decoder& decoder, AccessKind kind, size_t operands_without_hint);

void emit_fence(Decoder& decoder, Ordering ordering);

// With the fences that its ordering needs.
void emit_access(Decoder& decoder, const Access& access, const Address& address, Values results,
                 Values values);

}  // namespace heddle::ptx
