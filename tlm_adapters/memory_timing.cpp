#include "tlm_adapters/memory_timing.h"

#include <algorithm>
#include <stdexcept>

namespace heddle {

MemoryTiming::MemoryTiming(const sc_core::sc_module_name& name, const sc_core::sc_time& latency,
                           uint64_t bytes_per_second)
    : sc_module(name), latency_(latency), byte_clock_(bytes_per_second) {
  if (bytes_per_second == 0) throw std::invalid_argument("a memory needs a bandwidth above zero");
  in.on_transport = [this](Payload& payload, sc_core::sc_time& delay) {
    delay = take_channel(payload, delay) + latency_;
    out->b_transport(payload, delay);
  };
  in.on_dmi = [this](Payload& payload, tlm::tlm_dmi& dmi) {
    const bool granted = out->get_direct_mem_ptr(payload, dmi);
    dmi.set_read_latency(dmi.get_read_latency() + latency_);
    dmi.set_write_latency(dmi.get_write_latency() + latency_);
    return granted;
  };
  in.on_debug = [this](Payload& payload) { return out->transport_dbg(payload); };
  out.on_invalidate = [this](uint64_t start, uint64_t end) {
    in->invalidate_direct_mem_ptr(start, end);
  };
  port_.on_request = [this] { request_arrived_.notify(); };
  SC_THREAD(serve_requests);
}

sc_core::sc_time MemoryTiming::take_channel(const Payload& payload, const sc_core::sc_time& delay) {
  free_at_ = std::max<Ticks>(free_at_, ticks_now() + delay.value()) +
             byte_clock_.edge(payload.get_data_length());
  return sc_core::sc_time::from_value(free_at_ - ticks_now());
}

// A request keeps its place in the port until its bytes have passed, which holds the next back.
void MemoryTiming::serve_requests() {
  for (;;) {
    while (port_.empty()) wait(request_arrived_);
    wait(take_channel(port_.front(), sc_core::SC_ZERO_TIME));
    Payload& payload = port_.pop();
    sc_core::sc_time delay = latency_;
    out->b_transport(payload, delay);
    responses_.push(ticks_now() + delay.value(), &payload);
  }
}

}  // namespace heddle
