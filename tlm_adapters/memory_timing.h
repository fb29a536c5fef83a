#pragma once

#include <cstdint>

#include "tlm_adapters/ports.h"

namespace heddle {

// Gives the memory behind it a latency and a bandwidth. Blocking and non-blocking transactions take
// the one channel in the order of their calls, and then each takes the latency. The memory sees
// only blocking calls. DMI and debug transport pass through, and take no bandwidth.
class MemoryTiming : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(MemoryTiming);

  TargetEndpoint<> in{"in"};
  InitiatorEndpoint<> out{"out"};

  // Throws std::invalid_argument for a bandwidth of zero.
  MemoryTiming(const sc_core::sc_module_name& name, const sc_core::sc_time& latency,
               uint64_t bytes_per_second);

 private:
  using Payload = tlm::tlm_generic_payload;

  // Returns the time from now until the payload's last byte has passed.
  sc_core::sc_time take_channel(const Payload& payload, const sc_core::sc_time& delay);
  void serve_requests();

  const sc_core::sc_time latency_;
  const Clock byte_clock_;
  Ticks free_at_ = 0;
  TargetPort<> port_{in, 1};
  sc_core::sc_event request_arrived_;
  DelayLine<Payload*> responses_{[this](Payload* payload) { port_.respond(*payload); }};
};

}  // namespace heddle
