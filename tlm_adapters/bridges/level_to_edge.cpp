#include "heddle/adapters.h"

namespace heddle::adapters {

LevelToEdge::LevelToEdge(const sc_core::sc_module_name& name, const sc_core::sc_time& width,
                         const sc_core::sc_time& repeat)
    : sc_module(name), width_(width), repeat_(repeat) {}

void LevelToEdge::end_of_elaboration() {
  // A process of its own, so that a rise during a pulse is not lost.
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.set_sensitivity(&level.posedge_event());
  const auto notice = [this] {
    if (!level.read()) return;
    has_risen_ = true;
    rose_.notify();
  };
  sc_core::sc_spawn(notice, "notice", &options);
  sc_core::sc_spawn([this] { make_pulses(); }, "make_pulses");
}

void LevelToEdge::make_pulses() {
  for (;;) {
    if (!has_risen_ && level.read() && repeat_ != sc_core::SC_ZERO_TIME) {
      wait(repeat_, rose_);
      has_risen_ = has_risen_ || level.read();
    }
    while (!has_risen_) wait(rose_);
    has_risen_ = false;
    if (pulse.size() != 0) pulse->write(true);
    if (on_edge) on_edge();
    wait(width_);
    if (pulse.size() != 0) pulse->write(false);
    wait(width_);
  }
}

}  // namespace heddle::adapters
