#pragma once

#include "heddle/gpu_config.h"
#include "sc_models/links/memory_link.h"
#include "tlm_adapters/dmi_holders.h"

namespace heddle {

// Takes each physical address to its L2 slice.
class Crossbar : public sc_core::sc_module {
 public:
  sc_core::sc_vector<MemoryTarget> in;
  sc_core::sc_vector<MemoryInitiator> out;

  Crossbar(const sc_core::sc_module_name& name, const GpuConfig& config, size_t inputs);

 private:
  MemoryInitiator& slice_for(const MemoryPayload& payload);

  uint64_t interleave_;
  DmiHolders holders_;
};

}  // namespace heddle
