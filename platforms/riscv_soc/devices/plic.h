#pragma once

#include <array>
#include <vector>

#include "platforms/riscv_soc/devices/device.h"

namespace heddle::soc {

// The RISC-V platform-level interrupt controller, with level-triggered sources and one context.
class Plic : public Device {
 public:
  SC_HAS_PROCESS(Plic);
  static constexpr uint64_t kBytes = 0x600000;

  sc_core::sc_vector<sc_core::sc_in<bool>> lines;
  sc_core::sc_out<bool> interrupt{"interrupt"};

  // `wired` has the number of the source that each of `lines` feeds, from 1 to 95.
  Plic(const sc_core::sc_module_name& name, const std::vector<unsigned>& wired)
      : Device(name, 4), lines("lines", wired.size()), wired_(wired) {
    SC_METHOD(drive);
    sensitive << changed_;
    for (const sc_core::sc_in<bool>& line : lines) sensitive << line;
  }

  // Whether a request from this source would now reach the CPU.
  bool would_pass(unsigned number) const {
    const Source& source = sources_[number];
    return source.is_enabled && !source.is_claimed && source.priority > threshold_;
  }

 private:
  static constexpr unsigned kSources = 96;  // Source 0 stands for none.
  static constexpr unsigned kMaxPriority = 7;
  enum Offset : uint64_t {
    kPending = 0x1000,
    kEnables = 0x2000,
    kThreshold = 0x200000,
    kClaim = 0x200004,
  };

  struct Source {
    unsigned priority = 0;
    bool is_enabled = false;
    bool is_pending = false;  // It stays so until the claim, even if the line falls.
    bool is_claimed = false;
  };

  static bool is_among_bits(uint64_t offset, Offset first) { return offset - first < kSources / 8; }

  uint32_t bits(uint64_t byte, bool Source::*flag) const {
    uint32_t word = 0;
    for (unsigned bit = 0; bit < 32; ++bit) word |= uint32_t{sources_[8 * byte + bit].*flag} << bit;
    return word;
  }

  // The lowest number wins a tie. Source 0, whose priority is 0, if there is none.
  unsigned most_urgent() const {
    unsigned best = 0;
    for (unsigned number = 1; number < kSources; ++number) {
      const Source& source = sources_[number];
      if (source.is_pending && source.is_enabled && source.priority > sources_[best].priority) {
        best = number;
      }
    }
    return best;
  }

  // The threshold does not hold a claim back.
  unsigned claim() {
    const unsigned number = most_urgent();
    sources_[number].is_pending = false;
    sources_[number].is_claimed = true;
    return number;
  }

  std::optional<uint64_t> read(Access access) override {
    const uint64_t offset = access.offset;
    if (offset < 4 * kSources) return sources_[offset / 4].priority;
    if (is_among_bits(offset, kPending)) return bits(offset - kPending, &Source::is_pending);
    if (is_among_bits(offset, kEnables)) return bits(offset - kEnables, &Source::is_enabled);
    if (offset == kThreshold) return threshold_;
    if (offset == kClaim) return claim();
    return std::nullopt;
  }

  bool write(Access access, uint64_t value) override {
    const uint64_t offset = access.offset;
    if (offset < 4 * kSources) {
      sources_[offset / 4].priority = value & kMaxPriority;
    } else if (is_among_bits(offset, kEnables)) {
      for (unsigned bit = 0; bit < 32; ++bit) {
        sources_[8 * (offset - kEnables) + bit].is_enabled = (value >> bit & 1) != 0;
      }
    } else if (offset == kThreshold) {
      threshold_ = value & kMaxPriority;
    } else if (offset == kClaim) {
      if (value < kSources && sources_[value].is_enabled) sources_[value].is_claimed = false;
    } else {
      return is_among_bits(offset, kPending);
    }
    sources_[0] = {};
    return true;
  }

  void drive() {
    for (size_t line = 0; line < wired_.size(); ++line) {
      Source& source = sources_[wired_[line]];
      if (lines[line].read() && !source.is_claimed) source.is_pending = true;
    }
    interrupt.write(sources_[most_urgent()].priority > threshold_);
  }

  const std::vector<unsigned> wired_;
  std::array<Source, kSources> sources_;
  unsigned threshold_ = 0;
};

}  // namespace heddle::soc
