#include "sc_models/caches/caches.h"

#include <cstring>

#include "ptx_frontend/float_environment.h"

namespace heddle {

L1Cache::L1Cache(const sc_core::sc_module_name& name) : PassThrough(name) {
  in.on_transport = [this](MemoryPayload& payload, sc_core::sc_time& delay) {
    if (payload.operation != MemoryPayload::Operation::kFence)
      return out->b_transport(payload, delay);
    // Every earlier access was complete when its call returned.
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  };
}

ConstantCache::ConstantCache(const sc_core::sc_module_name& name) : PassThrough(name) {
  in.on_transport = [this](MemoryPayload& payload, sc_core::sc_time& delay) {
    if (payload.is_read()) return out->b_transport(payload, delay);
    payload.failure = MemoryPayload::Failure::kReadOnly;
    payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  };
}

L2Slice::L2Slice(const sc_core::sc_module_name& name) : PassThrough(name) {
  in.on_transport = [this](MemoryPayload& payload, sc_core::sc_time& delay) {
    if (payload.operation == MemoryPayload::Operation::kAtomic)
      return execute_atomic(payload, delay);
    out->b_transport(payload, delay);
  };
}

// One process runs all the SMs, so no other atomic can come between the read and the write.
void L2Slice::execute_atomic(MemoryPayload& payload, sc_core::sc_time& delay) {
  const unsigned bytes = payload.get_data_length();
  ptx::LaneData memory{};
  MemoryPayload step;
  step.access = payload.access;
  prepare(step, tlm::TLM_READ_COMMAND, payload.get_address(), memory.data(), bytes);
  out->b_transport(step, delay);
  if (step.is_response_ok()) {
    ptx::LaneData data{};
    std::memcpy(data.data(), payload.get_data_ptr(), bytes);
    std::memcpy(&data[ptx::kMaxAccessBytes / 2], &payload.replacement, sizeof payload.replacement);
    {
      const ptx::FloatEnvironment environment;
      apply_atomic(payload.access, memory.data(), data);
    }
    std::memcpy(payload.get_data_ptr(), data.data(), bytes);
    prepare(step, tlm::TLM_WRITE_COMMAND, payload.get_address(), memory.data(), bytes);
    out->b_transport(step, delay);
  }
  payload.set_response_status(step.get_response_status());
}

}  // namespace heddle
