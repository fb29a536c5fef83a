#pragma once

#include <array>
#include <deque>
#include <functional>
#include <utility>

#include "platforms/riscv_soc/devices/device.h"

namespace heddle::soc {

// An NS16550A that sends each byte at once, and receives only what it loops back to itself.
class Uart : public Device {
 public:
  SC_HAS_PROCESS(Uart);
  static constexpr uint64_t kBytes = 8;

  sc_core::sc_out<bool> interrupt{"interrupt"};

  Uart(const sc_core::sc_module_name& name, std::function<void(char)> send)
      : Device(name, 1), send_(std::move(send)) {
    SC_METHOD(drive);
    sensitive << changed_;
  }

 private:
  enum Offset : uint64_t {
    kData,
    kInterruptEnable,
    kInterruptCause,  // A write controls the FIFOs.
    kLineControl,
    kModemControl,
    kLineStatus,
    kModemStatus,
    kScratch,
  };
  enum Cause : uint8_t { kNoCause = 1, kTransmitterEmptied = 2, kDataReceived = 4 };

  static constexpr uint8_t kEnableReceived = 0x01, kEnableEmptied = 0x02;
  static constexpr uint8_t kUseFifos = 0x01, kClearReceiver = 0x02, kFifosInUse = 0xC0;
  static constexpr uint8_t kShowDivisor = 0x80;
  static constexpr uint8_t kLoopBack = 0x10;
  static constexpr uint8_t kDataReady = 0x01, kTransmitterIdle = 0x60;
  static constexpr uint8_t kModemReady = 0xB0;
  static constexpr size_t kFifoBytes = 16;

  bool is_divisor(Access access) const {
    return access.offset < divisor_.size() && (held_[kLineControl] & kShowDivisor) != 0;
  }
  bool loops_back() const { return (held_[kModemControl] & kLoopBack) != 0; }

  Cause cause() const {
    const uint8_t enabled = held_[kInterruptEnable];
    if ((enabled & kEnableReceived) != 0 && !received_.empty()) return kDataReceived;
    return (enabled & kEnableEmptied) != 0 && has_emptied_ ? kTransmitterEmptied : kNoCause;
  }

  // Looped back, DTR becomes DSR, RTS CTS, OUT1 RI and OUT2 DCD.
  uint8_t modem_status() const {
    const uint8_t out = held_[kModemControl];
    return loops_back() ? (out & 1) << 5 | (out & 2) << 3 | (out & 12) << 4 : kModemReady;
  }

  std::optional<uint64_t> read(Access access) override {
    if (is_divisor(access)) return divisor_[access.offset];
    switch (access.offset) {
      case kData:
        if (!received_.empty()) {
          held_[kData] = received_.front();
          received_.pop_front();
        }
        return held_[kData];
      case kInterruptCause: {
        const Cause found = cause();
        if (found == kTransmitterEmptied) has_emptied_ = false;
        return found | (uses_fifos_ ? kFifosInUse : 0);
      }
      case kLineStatus:
        return kTransmitterIdle | (received_.empty() ? 0 : kDataReady);
      case kModemStatus:
        return modem_status();
      default:
        return held_.at(access.offset);
    }
  }

  bool write(Access access, uint64_t value) override {
    if (is_divisor(access)) {
      divisor_[access.offset] = value;
    } else if (access.offset == kData) {
      transmit(value);
    } else if (access.offset == kInterruptEnable) {
      if ((value & ~held_[kInterruptEnable] & kEnableEmptied) != 0) has_emptied_ = true;
      held_[kInterruptEnable] = value & 0x0F;
    } else if (access.offset == kInterruptCause) {
      uses_fifos_ = (value & kUseFifos) != 0;
      if ((value & kClearReceiver) != 0) received_.clear();
    } else {
      held_.at(access.offset) = access.offset == kModemControl ? value & 0x1F : value;
    }
    return true;
  }

  void transmit(uint8_t byte) {
    has_emptied_ = true;
    if (!loops_back()) return send_(static_cast<char>(byte));
    if (!uses_fifos_) received_.clear();
    if (received_.size() < kFifoBytes) received_.push_back(byte);
  }

  void drive() { interrupt.write(cause() != kNoCause); }

  const std::function<void(char)> send_;
  std::array<uint8_t, kBytes> held_{};
  std::array<uint8_t, 2> divisor_{};
  std::deque<uint8_t> received_;
  bool uses_fifos_ = false;
  bool has_emptied_ = false;
};

}  // namespace heddle::soc
