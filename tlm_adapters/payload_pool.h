#pragma once

#include <deque>
#include <tlm>
#include <vector>

namespace heddle {

// The memory manager of non-blocking transactions. A payload comes back as it was left.
template <class Payload = tlm::tlm_generic_payload>
class PayloadPool : public tlm::tlm_mm_interface {
 public:
  // The caller holds one reference, and gives it up with release().
  Payload& take() {
    if (spare_.empty()) {
      spare_.push_back(&all_.emplace_back());
      all_.back().set_mm(this);
    }
    Payload& payload = *spare_.back();
    spare_.pop_back();
    payload.acquire();
    return payload;
  }

  void free(tlm::tlm_generic_payload* payload) override {
    payload->reset();
    spare_.push_back(static_cast<Payload*>(payload));
  }

  template <class Visit>
  void for_each_in_use(Visit visit) {
    for (Payload& payload : all_) {
      if (payload.get_ref_count() > 0) visit(payload);
    }
  }

 private:
  std::deque<Payload> all_;
  std::vector<Payload*> spare_;
};

}  // namespace heddle
