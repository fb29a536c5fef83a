#pragma once

#include "heddle/gpu_config.h"
#include "sc_models/links/memory_link.h"
#include "tlm_adapters/dmi_holders.h"

namespace heddle {

// Takes what leaves L2 to a memory channel or the platform's bus, as plain base-protocol traffic.
class MemoryRouter : public sc_core::sc_module {
 public:
  sc_core::sc_vector<MemoryTarget> in;
  sc_core::sc_vector<InitiatorEndpoint<>> vram;
  InitiatorEndpoint<> sysmem{"sysmem"};

  MemoryRouter(const sc_core::sc_module_name& name, const GpuConfig& config);

 private:
  class Outgoing;

  void transport(MemoryPayload& payload, sc_core::sc_time& delay);
  bool ask_for_dmi(MemoryPayload& payload, tlm::tlm_dmi& dmi);
  unsigned debug(MemoryPayload& payload);
  uint64_t size_of_space(uint64_t address) const;

  const GpuConfig& config_;
  DmiHolders holders_;
  sc_core::sc_semaphore sysmem_credits_;
  bool has_warned_of_atomics_ = false;
};

}  // namespace heddle
