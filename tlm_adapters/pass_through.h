#pragma once

#include "tlm_adapters/endpoints.h"

namespace heddle {

// Forwards everything on one link. A block that lets most things pass replaces what it must.
template <class Protocol = tlm::tlm_base_protocol_types>
class PassThrough : public sc_core::sc_module {
 public:
  using Payload = typename Protocol::tlm_payload_type;

  TargetEndpoint<Protocol> in{"in"};
  InitiatorEndpoint<Protocol> out{"out"};

  explicit PassThrough(const sc_core::sc_module_name& name) : sc_module(name) {
    in.on_transport = [this](Payload& payload, sc_core::sc_time& delay) {
      out->b_transport(payload, delay);
    };
    in.on_forward = [this](Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
      return out->nb_transport_fw(payload, phase, delay);
    };
    out.on_backward = [this](Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
      return in->nb_transport_bw(payload, phase, delay);
    };
    in.on_dmi = [this](Payload& payload, tlm::tlm_dmi& dmi) {
      return out->get_direct_mem_ptr(payload, dmi);
    };
    in.on_debug = [this](Payload& payload) { return out->transport_dbg(payload); };
    out.on_invalidate = [this](uint64_t start, uint64_t end) {
      in->invalidate_direct_mem_ptr(start, end);
    };
  }
};

}  // namespace heddle
