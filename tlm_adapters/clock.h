#pragma once

#include <cstdint>
#include <systemc>

namespace heddle {

// Converts whole cycle counts, so that no error builds up whatever the time resolution. It may be
// made during elaboration, because it reads the resolution only when it is used.
class Clock {
 public:
  explicit Clock(uint64_t hertz) : hertz_(hertz) {}

  // The first representable time at or after the edge.
  sc_core::sc_time time_of(uint64_t cycle) const {
    return sc_core::sc_time::from_value((__uint128_t{cycle} * ticks_per_second() + hertz_ - 1) /
                                        hertz_);
  }
  uint64_t cycle_at(const sc_core::sc_time& time) const {
    return __uint128_t{time.value()} * hertz_ / ticks_per_second();
  }
  uint64_t now() const { return cycle_at(sc_core::sc_time_stamp()); }

  // Zero if the edge has passed.
  sc_core::sc_time until(uint64_t cycle) const {
    const sc_core::sc_time edge = time_of(cycle);
    const sc_core::sc_time& present = sc_core::sc_time_stamp();
    return edge > present ? edge - present : sc_core::SC_ZERO_TIME;
  }

 private:
  static uint64_t ticks_per_second() { return sc_core::sc_time(1, sc_core::SC_SEC).value(); }

  uint64_t hertz_;
};

}  // namespace heddle
