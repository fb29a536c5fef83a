#include "sc_models/caches/caches.h"

namespace heddle {
namespace {

SmCache::Shape l1_shape(const GpuConfig& config) {
  return {config.l1.size,        kLineBytes,        kSectorBytes,         config.l1.ways,
          config.l1.latency,     Counter::kL1Reads, Counter::kL1ReadHits, Counter::kL1ReadMisses,
          Counter::kL1ReadMerges};
}

SmCache::Shape constant_shape(const GpuConfig& config) {
  const auto line = static_cast<unsigned>(config.constant.line);
  return {config.constant.size,
          line,
          line,
          config.constant.ways,
          config.constant.latency,
          Counter::kConstantReads,
          Counter::kConstantHits,
          Counter::kConstantMisses,
          Counter::kConstantMerges};
}

}  // namespace

Cache::Cache(const sc_core::sc_module_name& name, const Machine& machine) : PassThrough(name) {
  in.on_dmi = [this, &machine](MemoryPayload& payload, tlm::tlm_dmi& dmi) {
    return !machine.gate.is_timed() && out->get_direct_mem_ptr(payload, dmi);
  };
}

L1Cache::L1Cache(const sc_core::sc_module_name& name, Machine& machine, uint32_t sm)
    : Cache(name, machine), timed_(machine, {"l1_", sm, sm}, l1_shape(machine.config), in, out) {
  in.on_transport = [this](MemoryPayload& payload, sc_core::sc_time& delay) {
    if (payload.operation != MemoryPayload::Operation::kFence)
      return out->b_transport(payload, delay);
    // Every earlier access was complete when its call returned.
    payload.succeed();
  };
}

ConstantCache::ConstantCache(const sc_core::sc_module_name& name, Machine& machine, uint32_t sm)
    : Cache(name, machine),
      timed_(machine, {"constant", sm, sm}, constant_shape(machine.config), in, out) {
  in.on_transport = [this](MemoryPayload& payload, sc_core::sc_time& delay) {
    if (payload.is_read()) return out->b_transport(payload, delay);
    payload.fail(MemoryPayload::Failure::kReadOnly);
  };
}

L2Slice::L2Slice(const sc_core::sc_module_name& name, Machine& machine, uint32_t number)
    : Cache(name, machine), timed_(machine, number, in, out) {
  in.on_transport = [this](MemoryPayload& payload, sc_core::sc_time& delay) {
    if (payload.operation == MemoryPayload::Operation::kAtomic)
      return execute_atomic(payload, delay);
    out->b_transport(payload, delay);
  };
  in.on_debug = [this](MemoryPayload& payload) {
    const unsigned bytes = out->transport_dbg(payload);
    timed_.debug(payload, bytes);
    return bytes;
  };
}

// One process runs all the SMs, so no other atomic can come between the read and the write.
void L2Slice::execute_atomic(MemoryPayload& payload, sc_core::sc_time& delay) {
  const unsigned bytes = payload.get_data_length();
  MemoryPayload step;
  step.access = payload.access;
  prepare(step, tlm::TLM_READ_COMMAND, payload.get_address(), step.line.data(), bytes);
  out->b_transport(step, delay);
  if (step.is_response_ok()) {
    apply_atomics(payload, step.line);
    prepare(step, tlm::TLM_WRITE_COMMAND, payload.get_address(), step.line.data(), bytes);
    out->b_transport(step, delay);
  }
  payload.set_response_status(step.get_response_status());
}

}  // namespace heddle
