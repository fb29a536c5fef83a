#include "sc_models/memory_router/memory_router.h"

#include <utility>

#include "heddle/gpu.h"
#include "tlm_adapters/dmi_cache.h"

namespace heddle {

// The base-protocol twin of an inner transaction, and the socket that it leaves through.
class MemoryRouter::Outgoing {
 public:
  Outgoing(MemoryRouter& router, const MemoryPayload& inner)
      : is_system((inner.get_address() & kSystemAddress) != 0) {
    const GpuConfig& config = router.config_;
    uint64_t address = inner.get_address() & ~kSystemAddress;
    if (address >= router.size_of_space(inner.get_address())) return;
    if (is_system) {
      socket = &router.sysmem;
      requester_.number = config.sysmem.requester;
      payload.set_extension(&requester_);
    } else {
      const uint64_t interleave = config.memory.interleave;
      const uint64_t stripe = address / interleave;
      socket = &router.vram[stripe % router.vram.size()];
      // The built-in channels share one store; each outside channel sees a range of its own.
      if (config.memory.external)
        address = stripe / router.vram.size() * interleave + address % interleave;
    }
    prepare(payload, inner.get_command(), address, inner.get_data_ptr(), inner.get_data_length());
  }

  // Or the payload would delete it.
  ~Outgoing() { payload.clear_extension(&requester_); }
  Outgoing(const Outgoing&) = delete;
  Outgoing& operator=(const Outgoing&) = delete;

  const bool is_system;
  InitiatorEndpoint<>* socket = nullptr;  // None if nothing has that address.
  tlm::tlm_generic_payload payload;

 private:
  Requester requester_;
};

MemoryRouter::MemoryRouter(const sc_core::sc_module_name& name, const GpuConfig& config)
    : sc_module(name),
      in("in", config.l2.slices),
      vram("vram", config.memory.integrated ? 0 : config.memory.channels),
      config_(config),
      holders_(config.l2.slices),
      sysmem_credits_("sysmem_credits", static_cast<int>(config.sysmem.max_outstanding)) {
  for (size_t input = 0; input < in.size(); ++input) {
    in[input].on_transport = [this](MemoryPayload& payload, sc_core::sc_time& delay) {
      transport(payload, delay);
    };
    in[input].on_dmi = [this, input](MemoryPayload& payload, tlm::tlm_dmi& dmi) {
      return holders_.note(input, ask_for_dmi(payload, dmi));
    };
    in[input].on_debug = [this](MemoryPayload& payload) { return debug(payload); };
  }
  sysmem.on_invalidate = [this](uint64_t /*start*/, uint64_t /*end*/) {
    holders_.withdraw_all(in);
  };
  for (InitiatorEndpoint<>& channel : vram) channel.on_invalidate = sysmem.on_invalidate;
}

uint64_t MemoryRouter::size_of_space(uint64_t address) const {
  if ((address & kSystemAddress) != 0) return uint64_t{1} << config_.sysmem.address_bits;
  return config_.memory.integrated ? 0 : config_.memory.size;
}

void MemoryRouter::transport(MemoryPayload& payload, sc_core::sc_time& delay) {
  Outgoing outgoing(*this, payload);
  if (outgoing.socket == nullptr)
    return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  if (outgoing.is_system) {
    const ptx::Access& access = payload.access;
    if (access.kind == ptx::AccessKind::kAtomic && access.scope == ptx::Scope::kSystem &&
        !std::exchange(has_warned_of_atomics_, true)) {
      SC_REPORT_WARNING(
          "/Heddle/sysmem",
          "without DMI, a system-scope atomic is a read and then a write, which a CPU "
          "can come between");
    }
    sysmem_credits_.wait();
  }
  (*outgoing.socket)->b_transport(outgoing.payload, delay);
  if (outgoing.is_system) sysmem_credits_.post();
  payload.set_response_status(outgoing.payload.get_response_status());
}

bool MemoryRouter::ask_for_dmi(MemoryPayload& payload, tlm::tlm_dmi& dmi) {
  Outgoing outgoing(*this, payload);
  if (outgoing.socket == nullptr) {
    dmi.set_start_address(payload.get_address());
    dmi.set_end_address(payload.get_address());
    return false;
  }
  // An outside channel holds every n-th stripe, which no single pointer can describe.
  const bool granted = (outgoing.is_system || !config_.memory.external) &&
                       (*outgoing.socket)->get_direct_mem_ptr(outgoing.payload, dmi);
  const uint64_t base = payload.get_address() & kSystemAddress;
  translate_dmi(dmi, payload.get_address() - base, 0, size_of_space(base) - 1, base);
  return granted;
}

unsigned MemoryRouter::debug(MemoryPayload& payload) {
  Outgoing outgoing(*this, payload);
  return outgoing.socket == nullptr ? 0 : (*outgoing.socket)->transport_dbg(outgoing.payload);
}

}  // namespace heddle
