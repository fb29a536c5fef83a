// The protocol of the links that carry data inside the GPU.
#pragma once

#include "ptx_frontend/memory_port.h"
#include "tlm_adapters/endpoints.h"

namespace heddle {

// Behind the MMU, this bit marks an address on the platform's bus, not in the GPU's own memory.
constexpr uint64_t kSystemAddress = uint64_t{1} << 63;

// No transaction crosses a multiple of `memory.interleave`, so each has one page and one slice.
// This is a type of its own, not an extension, because no block may ignore what it adds.
struct MemoryPayload : tlm::tlm_generic_payload {
  enum class Operation : uint8_t {
    kTransfer,
    kAtomic,        // The data are the operand, and come back as the old value.
    kFence,         // Ends at L1.
    kTranslate,     // Ends at the MMU, and comes back with the physical address.
    kSetPageTable,  // Ends at the MMU, which empties its TLB. The address is the root table's.
  };
  enum class Failure : uint8_t { kBusError, kUnmapped, kReadOnly };

  Operation operation = Operation::kTransfer;
  ptx::Access access;
  uint64_t replacement = 0;              // For compare-and-swap.
  Failure failure = Failure::kBusError;  // The cause of an error response.
};

using MemoryProtocol = ProtocolOf<MemoryPayload>;
using MemoryTarget = TargetEndpoint<MemoryProtocol>;
using MemoryInitiator = InitiatorEndpoint<MemoryProtocol>;

}  // namespace heddle
