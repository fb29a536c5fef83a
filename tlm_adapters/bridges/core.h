// What the adapters' implementations share.
#pragma once

#include "heddle/adapters.h"
#include "tlm_adapters/pass_through.h"

namespace heddle::adapters::detail {

using Payload = tlm::tlm_generic_payload;

template <class Module, class... Arguments>
Core make_core(Arguments&&... arguments) {
  auto module = std::make_unique<Module>("core", std::forward<Arguments>(arguments)...);
  Module& made = *module;
  return {std::move(module), &made.in, &made.out};
}

// Whether what a forward call returned holds the response.
inline bool returns_response(const tlm::tlm_phase& sent, tlm::tlm_sync_enum status,
                             const tlm::tlm_phase& returned) {
  return sent == tlm::BEGIN_REQ && (status == tlm::TLM_COMPLETED ||
                                    (status == tlm::TLM_UPDATED && returned == tlm::BEGIN_RESP));
}

// A payload that stands in for another shows the same extensions, and must not free them.
inline void lend_extensions(const Payload& owner, Payload& stand_in) {
  for (unsigned id = 0; id < tlm::max_num_extensions(); ++id) {
    if (owner.get_extension(id) != nullptr) stand_in.set_extension(id, owner.get_extension(id));
  }
}

inline void return_extensions(const Payload& owner, Payload& stand_in) {
  for (unsigned id = 0; id < tlm::max_num_extensions(); ++id) {
    if (stand_in.get_extension(id) == owner.get_extension(id)) stand_in.set_extension(id, nullptr);
  }
}

}  // namespace heddle::adapters::detail
