// In loosely timed mode the caches hold nothing: they forward transactions and direct pointers.
#pragma once

#include "sc_models/links/memory_link.h"
#include "tlm_adapters/pass_through.h"

namespace heddle {

// An SM's global and local data. Its addresses are virtual.
class L1Cache : public PassThrough<MemoryProtocol> {
 public:
  explicit L1Cache(const sc_core::sc_module_name& name);
};

// An SM's constants and kernel parameters. It only reads.
class ConstantCache : public PassThrough<MemoryProtocol> {
 public:
  explicit ConstantCache(const sc_core::sc_module_name& name);
};

// Its share of the physical addresses. Atomics execute here.
class L2Slice : public PassThrough<MemoryProtocol> {
 public:
  explicit L2Slice(const sc_core::sc_module_name& name);

 private:
  void execute_atomic(MemoryPayload& payload, sc_core::sc_time& delay);
};

}  // namespace heddle
