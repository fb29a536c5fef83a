#pragma once

#include <random>
#include <vector>

#include "tlm_adapters/pass_through.h"

namespace heddle::test {

// Takes over a pass-through's non-blocking traffic. It answers by every sequence that the base
// protocol allows, with random delays and back-pressure, and out of order.
class UnrulyTarget {
 public:
  UnrulyTarget(PassThrough<>& link, uint32_t seed) : link_(link), random_(seed) {
    link.in.on_forward = [this](Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
      if (phase == tlm::BEGIN_REQ) return begin_request(payload, phase, delay);
      end_response(delay);
      return random_() % 2 == 0 ? tlm::TLM_ACCEPTED : tlm::TLM_COMPLETED;
    };
    sc_core::sc_spawn([this] { serve(); });
  }

 private:
  using Payload = tlm::tlm_generic_payload;

  struct Pending {
    Payload* payload;
    sc_core::sc_time due;
    bool sends_end_request;
  };

  sc_core::sc_time random_delay() {
    return {random_() % 2 == 0 ? 0.0 : static_cast<double>(random_() % 20'000), sc_core::SC_PS};
  }

  bool may_respond() const { return !responding_ && sc_core::sc_time_stamp() >= response_ends_; }

  void end_response(const sc_core::sc_time& delay) {
    responding_ = false;
    response_ends_ = sc_core::sc_time_stamp() + delay;
  }

  // The access takes effect as late as it can.
  void begin_response(Payload& payload, tlm::tlm_phase& phase) {
    sc_core::sc_time unused;
    link_.out->b_transport(payload, unused);
    phase = tlm::BEGIN_RESP;
    responding_ = true;
  }

  tlm::tlm_sync_enum begin_request(Payload& payload, tlm::tlm_phase& phase,
                                   sc_core::sc_time& delay) {
    enum Way : uint8_t { kEndNow, kEndLater, kEndByResponse, kRespondNow, kCompleteNow };
    const auto way = static_cast<Way>(random_() % (may_respond() ? 5 : 3));
    if (way != kEndLater && way != kEndByResponse) delay += random_delay();
    if (way >= kRespondNow) {
      begin_response(payload, phase);
      if (way == kRespondNow) return tlm::TLM_UPDATED;
      end_response(delay);
      return tlm::TLM_COMPLETED;
    }
    const sc_core::sc_time lingering = way == kEndNow ? 10 * random_delay() : random_delay();
    pending_.push_back({&payload, sc_core::sc_time_stamp() + delay + lingering, way == kEndLater});
    arrived_.notify();
    if (way != kEndNow) return tlm::TLM_ACCEPTED;
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  void serve() {
    for (;;) {
      while (pending_.empty()) sc_core::wait(arrived_);
      sc_core::wait(random_delay());
      std::swap(pending_[random_() % pending_.size()], pending_.back());
      const auto [payload, due, sends_end_request] = pending_.back();
      if (sc_core::sc_time_stamp() < due || (!sends_end_request && !may_respond())) continue;
      pending_.pop_back();
      tlm::tlm_phase phase = tlm::END_REQ;
      sc_core::sc_time delay = random_delay();
      if (sends_end_request) {
        pending_.push_back(
            {payload, sc_core::sc_time_stamp() + delay + 10 * random_delay(), false});
      } else {
        begin_response(*payload, phase);
      }
      const tlm::tlm_sync_enum status = link_.in->nb_transport_bw(*payload, phase, delay);
      if (!sends_end_request && status != tlm::TLM_ACCEPTED) end_response(delay);
    }
  }

  PassThrough<>& link_;
  std::mt19937 random_;
  std::vector<Pending> pending_;
  sc_core::sc_event arrived_;
  bool responding_ = false;
  sc_core::sc_time response_ends_;
};

}  // namespace heddle::test
