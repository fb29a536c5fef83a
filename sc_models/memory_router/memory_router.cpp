#include "sc_models/memory_router/memory_router.h"

#include <utility>

#include "heddle/gpu.h"
#include "tlm_adapters/dmi_cache.h"

namespace heddle {

MemoryRouter::MemoryRouter(const sc_core::sc_module_name& name, Machine& machine)
    : sc_module(name),
      in("in", machine.config.l2.slices),
      vram("vram", machine.config.memory.integrated ? 0 : machine.config.memory.channels),
      machine_(machine),
      holders_(in.size()),
      sysmem_credits_("sysmem_credits", static_cast<int>(machine.config.sysmem.max_outstanding)),
      link_byte_clock_(machine.config.sysmem.bandwidth),
      sm_clock_(machine.config.sm.clock) {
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
  build_ports();
}

uint64_t MemoryRouter::size_of_space(uint64_t address) const {
  const GpuConfig& config = machine_.config;
  if ((address & kSystemAddress) != 0) return uint64_t{1} << config.sysmem.address_bits;
  return config.memory.integrated ? 0 : config.memory.size;
}

MemoryRouter::Route MemoryRouter::route_of(uint64_t address) {
  if ((address & ~kSystemAddress) >= size_of_space(address)) return {};
  if ((address & kSystemAddress) != 0) return {&sysmem, vram.size(), address & ~kSystemAddress};
  const AddressMap& map = machine_.addresses;
  const AddressMap::Place place = map.place_of(address);
  const uint32_t channel = map.channel_of(place);
  // The built-in channels share one store; each outside channel sees a range of its own.
  return {&vram[channel], channel,
          machine_.config.memory.external ? map.in_channel(place) : address};
}

void MemoryRouter::prepare_outer(tlm::tlm_generic_payload& outer, const Route& route,
                                 const MemoryPayload& inner, unsigned first, unsigned bytes) {
  prepare(outer, inner.get_command(), route.address + first, inner.get_data_ptr() + first, bytes);
  if (route.socket != &sysmem) return;
  // The payload owns it, and keeps it if it is used again.
  if (outer.get_extension<Requester>() == nullptr) outer.set_extension(new Requester);
  outer.get_extension<Requester>()->number = machine_.config.sysmem.requester;
  const ptx::Access& access = inner.access;
  if (access.kind == ptx::AccessKind::kAtomic && access.scope == ptx::Scope::kSystem &&
      !std::exchange(has_warned_of_atomics_, true)) {
    SC_REPORT_WARNING(
        "/Heddle/sysmem",
        "without DMI, a system-scope atomic is a read and then a write, which a CPU can "
        "come between");
  }
}

void MemoryRouter::transport(MemoryPayload& payload, sc_core::sc_time& delay) {
  const Route route = route_of(payload.get_address());
  if (route.socket == nullptr) return payload.fail(MemoryPayload::Failure::kBusError);
  tlm::tlm_generic_payload outer;
  prepare_outer(outer, route, payload, 0, payload.get_data_length());
  if (route.socket == &sysmem) sysmem_credits_.wait();
  (*route.socket)->b_transport(outer, delay);
  if (route.socket == &sysmem) sysmem_credits_.post();
  outer.is_response_ok() ? payload.succeed() : payload.fail(MemoryPayload::Failure::kBusError);
}

bool MemoryRouter::ask_for_dmi(MemoryPayload& payload, tlm::tlm_dmi& dmi) {
  const Route route = route_of(payload.get_address());
  if (route.socket == nullptr) {
    dmi.set_start_address(payload.get_address());
    dmi.set_end_address(payload.get_address());
    return false;
  }
  tlm::tlm_generic_payload outer;
  prepare_outer(outer, route, payload, 0, 0);
  // An outside channel holds scattered stripes, which no single pointer can describe.
  const bool granted = (route.socket == &sysmem || !machine_.config.memory.external) &&
                       (*route.socket)->get_direct_mem_ptr(outer, dmi);
  const uint64_t base = payload.get_address() & kSystemAddress;
  translate_dmi(dmi, payload.get_address() - base, 0, size_of_space(base) - 1, base);
  return granted;
}

unsigned MemoryRouter::debug(MemoryPayload& payload) {
  const Route route = route_of(payload.get_address());
  if (route.socket == nullptr) return 0;
  tlm::tlm_generic_payload outer;
  prepare_outer(outer, route, payload, 0, payload.get_data_length());
  return (*route.socket)->transport_dbg(outer);
}

}  // namespace heddle
