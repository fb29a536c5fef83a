#include "sc_models/crossbar/crossbar.h"

namespace heddle {

Crossbar::Crossbar(const sc_core::sc_module_name& name, const GpuConfig& config, size_t inputs)
    : sc_module(name),
      in("in", inputs),
      out("out", config.l2.slices),
      interleave_(config.memory.interleave),
      holders_(inputs) {
  for (size_t input = 0; input < inputs; ++input) {
    in[input].on_transport = [this](MemoryPayload& payload, sc_core::sc_time& delay) {
      slice_for(payload)->b_transport(payload, delay);
    };
    // The slices hold nothing, so a pointer that comes through one is good for them all.
    in[input].on_dmi = [this, input](MemoryPayload& payload, tlm::tlm_dmi& dmi) {
      return holders_.note(input, slice_for(payload)->get_direct_mem_ptr(payload, dmi));
    };
    in[input].on_debug = [this](MemoryPayload& payload) {
      return slice_for(payload)->transport_dbg(payload);
    };
  }
  for (MemoryInitiator& slice : out) {
    slice.on_invalidate = [this](uint64_t /*start*/, uint64_t /*end*/) {
      holders_.withdraw_all(in);
    };
  }
}

MemoryInitiator& Crossbar::slice_for(const MemoryPayload& payload) {
  return out[payload.get_address() / interleave_ % out.size()];
}

}  // namespace heddle
