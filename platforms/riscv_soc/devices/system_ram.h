#pragma once

#include <cstdint>
#include <span>

#include "tlm_adapters/memory_timing.h"
#include "tlm_adapters/ram.h"
#include "tlm_adapters/sparse_memory.h"

namespace heddle::soc {

// RAM with a latency and a bandwidth. It starts as zeros, and grants DMI to all of itself.
class SystemRam : public sc_core::sc_module {
 public:
  tlm::tlm_target_socket<> socket{"socket"};

  SystemRam(const sc_core::sc_module_name& name, uint64_t bytes, const sc_core::sc_time& latency,
            uint64_t bytes_per_second)
      : sc_module(name), store_(bytes), timing_("timing", latency, bytes_per_second) {
    socket.bind(timing_.in);
    timing_.out.bind(cells_.socket);
  }

  std::span<uint8_t> bytes() const { return store_.bytes(); }

 private:
  SparseMemory store_;
  MemoryTiming timing_;
  Ram cells_{"cells", store_.bytes()};
};

}  // namespace heddle::soc
