#include "tlm_adapters/alarm.h"

namespace heddle {

void Alarm::spawn() {
  event_ = std::make_unique<sc_core::sc_event>();
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.dont_initialize();
  options.set_sensitivity(event_.get());
  const auto ring = [this] {
    due_ = kNever;
    ring_();
  };
  sc_core::sc_spawn(ring, nullptr, &options);
}

}  // namespace heddle
