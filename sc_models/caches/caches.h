// Loosely timed, the caches hold nothing: they forward transactions and direct pointers. At cycle
// level they hold the data, and refuse direct pointers.
#pragma once

#include "sc_models/caches/l2_pipeline.h"
#include "sc_models/caches/sm_cache.h"
#include "tlm_adapters/pass_through.h"

namespace heddle {

class Cache : public PassThrough<MemoryProtocol> {
 protected:
  Cache(const sc_core::sc_module_name& name, const Machine& machine);
};

// An SM's global and local data. Its addresses are virtual.
class L1Cache : public Cache {
 public:
  L1Cache(const sc_core::sc_module_name& name, Machine& machine, uint32_t sm);

  SmCache& timed() { return timed_; }

 private:
  SmCache timed_;
};

// An SM's constants and kernel parameters. It only reads.
class ConstantCache : public Cache {
 public:
  ConstantCache(const sc_core::sc_module_name& name, Machine& machine, uint32_t sm);

  SmCache& timed() { return timed_; }

 private:
  SmCache timed_;
};

// Its share of the physical addresses. Atomics execute here.
class L2Slice : public Cache {
 public:
  L2Slice(const sc_core::sc_module_name& name, Machine& machine, uint32_t number);

 private:
  void execute_atomic(MemoryPayload& payload, sc_core::sc_time& delay);

  L2Pipeline timed_;
};

}  // namespace heddle
