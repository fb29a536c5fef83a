#pragma once

#include <functional>
#include <memory>
#include <systemc>

#include "tlm_adapters/clock.h"

namespace heddle {

// Calls a function from a method process of its own, at the earliest time that has been asked for.
// The process is made at first use, so a block that never runs at cycle level has none.
class Alarm {
 public:
  explicit Alarm(std::function<void()> ring) : ring_(std::move(ring)) {}

  // A time that has passed means the next delta cycle.
  void set(Ticks time) {
    if (time >= due_) return;
    if (!event_) spawn();
    due_ = time;
    const Ticks present = ticks_now();
    event_->notify(sc_core::sc_time::from_value(time > present ? time - present : 0));
  }

 private:
  void spawn();

  std::function<void()> ring_;
  std::unique_ptr<sc_core::sc_event> event_;
  Ticks due_ = kNever;
};

}  // namespace heddle
