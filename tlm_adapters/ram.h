#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <span>
#include <systemc>
#include <tlm>

namespace heddle {

// Memory with no latency, from address 0. Several may share a store.
class Ram : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Ram> socket{"socket"};

  Ram(const sc_core::sc_module_name& name, std::span<uint8_t> store);

  // DMI is granted at first. Refusing it withdraws the pointers that were given out.
  void allow_dmi(bool allowed);

 private:
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  bool grant_dmi(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi);
  unsigned debug(tlm::tlm_generic_payload& payload);

  std::span<uint8_t> store_;
  bool dmi_allowed_ = true;
  bool dmi_granted_ = false;
};

}  // namespace heddle
