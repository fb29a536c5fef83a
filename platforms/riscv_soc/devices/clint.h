#pragma once

#include "platforms/riscv_soc/devices/device.h"
#include "tlm_adapters/clock.h"

namespace heddle::soc {

// The timer and the software interrupt of one hart, laid out as in SiFive's CLINT.
class Clint : public Device {
 public:
  SC_HAS_PROCESS(Clint);
  static constexpr uint64_t kBytes = 0x10000;

  sc_core::sc_out<bool> software_interrupt{"software_interrupt"};
  sc_core::sc_out<bool> timer_interrupt{"timer_interrupt"};

  Clint(const sc_core::sc_module_name& name, uint64_t hertz) : Device(name, 4 + 8), clock_(hertz) {
    SC_METHOD(drive);
    sensitive << changed_;
  }

  uint64_t time() const { return clock_.now() + time_offset_; }

  // False if the deadline lies beyond the time that a simulation can reach.
  bool can_expire() const {
    const uint64_t last_cycle = clock_.cycle_at(kNever / 2);
    return time() >= deadline_ ||
           (clock_.now() < last_cycle && deadline_ - time() < last_cycle - clock_.now());
  }

 private:
  enum Offset : uint64_t { kSoftware = 0, kDeadline = 0x4000, kTime = 0xBFF8 };

  static uint64_t merge(uint64_t old, Access access, uint64_t value) {
    std::memcpy(reinterpret_cast<uint8_t*>(&old) + access.offset % 8, &value, access.bytes);
    return old;
  }

  std::optional<uint64_t> read(Access access) override {
    const unsigned within = access.offset % 8;
    if (access.offset == kSoftware && access.bytes == 4) return software_pending_ ? 1 : 0;
    if (access.offset - within == kDeadline) return deadline_ >> 8 * within;
    if (access.offset - within == kTime) return time() >> 8 * within;
    return std::nullopt;
  }

  bool write(Access access, uint64_t value) override {
    if (access.offset == kSoftware && access.bytes == 4) {
      software_pending_ = (value & 1) != 0;
    } else if (access.offset / 8 == kDeadline / 8) {
      deadline_ = merge(deadline_, access, value);
    } else if (access.offset / 8 == kTime / 8) {
      time_offset_ = merge(time(), access, value) - clock_.now();
    } else {
      return false;
    }
    return true;
  }

  void drive() {
    software_interrupt.write(software_pending_);
    timer_interrupt.write(time() >= deadline_);
    if (time() < deadline_ && can_expire()) changed_.notify(clock_.until(deadline_ - time_offset_));
  }

  const Clock clock_;
  uint64_t time_offset_ = 0;
  uint64_t deadline_ = 0;
  bool software_pending_ = false;
};

}  // namespace heddle::soc
