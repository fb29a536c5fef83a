#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "tlm_adapters/endpoints.h"

namespace heddle::soc {

// A block of registers. It answers an access of another size with a burst error, and one that is
// misaligned or finds no register with an address error.
class Device : public sc_core::sc_module {
 public:
  TargetEndpoint<> socket{"socket"};

 protected:
  struct Access {
    uint64_t offset;
    unsigned bytes;
  };

  // `sizes` is the sum of the sizes that it takes, of 1, 2, 4 and 8 bytes.
  Device(const sc_core::sc_module_name& name, unsigned sizes) : sc_module(name), sizes_(sizes) {
    socket.on_transport = [this](tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
      wait(delay);
      delay = sc_core::SC_ZERO_TIME;
      payload.set_response_status(serve(payload));
    };
  }

  // Empty, or false, where there is no register.
  virtual std::optional<uint64_t> read(Access access) = 0;
  virtual bool write(Access access, uint64_t value) = 0;

  // Follows every access, so that one method can drive the device's outputs.
  sc_core::sc_event changed_;

 private:
  tlm::tlm_response_status serve(tlm::tlm_generic_payload& payload) {
    const Access access{payload.get_address(), payload.get_data_length()};
    if (payload.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    if ((access.bytes & (access.bytes - 1)) != 0 || (access.bytes & sizes_) == 0) {
      return tlm::TLM_BURST_ERROR_RESPONSE;
    }
    if (access.offset % access.bytes != 0) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    changed_.notify();
    if (payload.is_write()) {
      uint64_t value = 0;
      std::memcpy(&value, payload.get_data_ptr(), access.bytes);
      if (!write(access, value)) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    } else if (payload.is_read()) {
      const std::optional<uint64_t> value = read(access);
      if (!value) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
      std::memcpy(payload.get_data_ptr(), &*value, access.bytes);
    }
    return tlm::TLM_OK_RESPONSE;
  }

  const unsigned sizes_;
};

}  // namespace heddle::soc
