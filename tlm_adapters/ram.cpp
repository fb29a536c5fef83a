#include "tlm_adapters/ram.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace heddle {
namespace {

void copy(const tlm::tlm_generic_payload& payload, uint8_t* memory, size_t at, size_t bytes) {
  if (payload.is_read()) std::memcpy(payload.get_data_ptr() + at, memory, bytes);
  if (payload.is_write()) std::memcpy(memory, payload.get_data_ptr() + at, bytes);
}

}  // namespace

Ram::Ram(const sc_core::sc_module_name& name, std::span<uint8_t> store)
    : sc_module(name), store_(store) {
  socket.register_b_transport(this, &Ram::transport);
  socket.register_get_direct_mem_ptr(this, &Ram::grant_dmi);
  socket.register_transport_dbg(this, &Ram::debug);
}

void Ram::allow_dmi(bool allowed) {
  dmi_allowed_ = allowed;
  if (!allowed && std::exchange(dmi_granted_, false)) {
    socket->invalidate_direct_mem_ptr(0, store_.size() - 1);
  }
}

void Ram::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  const uint64_t address = payload.get_address();
  const size_t length = payload.get_data_length();
  // Some initiators leave the streaming width at 0 for an ordinary burst.
  const size_t width = payload.get_streaming_width() == 0
                           ? length
                           : std::min<size_t>(payload.get_streaming_width(), length);
  if (address >= store_.size() || width > store_.size() - address) {
    return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  const uint8_t* const enables = payload.get_byte_enable_ptr();
  if (enables != nullptr && payload.get_byte_enable_length() == 0) {
    return payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  }
  if (enables == nullptr && width == length) {
    copy(payload, &store_[address], 0, length);
  } else {
    for (size_t at = 0; at < length; ++at) {
      if (enables == nullptr ||
          enables[at % payload.get_byte_enable_length()] == TLM_BYTE_ENABLED) {
        copy(payload, &store_[address + at % width], at, 1);
      }
    }
  }
  payload.set_dmi_allowed(dmi_allowed_);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

bool Ram::grant_dmi(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
  const bool inside = payload.get_address() < store_.size();
  dmi.allow_read_write();
  dmi.set_start_address(inside ? 0 : store_.size());
  dmi.set_end_address(inside ? store_.size() - 1 : ~uint64_t{0});
  if (!inside || !dmi_allowed_) return false;
  dmi.set_dmi_ptr(store_.data());
  dmi_granted_ = true;
  return true;
}

unsigned Ram::debug(tlm::tlm_generic_payload& payload) {
  const uint64_t address = payload.get_address();
  if (address >= store_.size()) return 0;
  const size_t bytes = std::min<size_t>(payload.get_data_length(), store_.size() - address);
  copy(payload, &store_[address], 0, bytes);
  return bytes;
}

}  // namespace heddle
