#pragma once

#include <cstdint>

namespace heddle::soc {

// As much decoding as the CPU needs for the instructions that Unicorn does not finish.
struct Instruction {
  static constexpr uint32_t kEcall = 0x00000073;
  static constexpr uint32_t kEbreak = 0x00100073;
  static constexpr uint32_t kShortEbreak = 0x9002;
  static constexpr uint32_t kMret = 0x30200073;
  static constexpr uint32_t kWfi = 0x10500073;

  // Where a load puts its value.
  struct Destination {
    unsigned number;
    bool is_float;
    bool is_signed;
  };

  uint32_t bits = 0;  // The upper half of a compressed instruction is zero.

  uint32_t field(unsigned low, unsigned width) const { return bits >> low & ((1u << width) - 1); }
  bool is_compressed() const { return field(0, 2) != 3; }
  unsigned bytes() const { return is_compressed() ? 2 : 4; }
  unsigned opcode() const { return field(0, 7); }
  unsigned rd() const { return field(7, 5); }
  unsigned funct3() const { return field(12, 3); }
  unsigned rs1() const { return field(15, 5); }
  unsigned csr() const { return field(20, 12); }

  bool is_system() const { return opcode() == 0x73; }
  bool is_csr_access() const { return is_system() && funct3() % 4 != 0; }
  bool is_float_csr_access() const { return is_csr_access() && csr() >= 1 && csr() <= 3; }
  bool is_fence_i() const { return opcode() == 0x0F && funct3() == 1; }
  bool is_jump_to_itself() const { return bits == 0x0000006F || bits == 0xA001; }
  bool is_atomic() const { return opcode() == 0x2F; }
  bool is_load_reserved() const { return is_atomic() && field(27, 5) == 2; }

  Destination load_destination() const {
    if (!is_compressed()) return {rd(), opcode() == 0x07, funct3() < 4};
    const bool from_stack = field(0, 2) == 2;
    return {from_stack ? rd() : 8 + field(2, 3), field(13, 3) == 1, true};
  }
};

}  // namespace heddle::soc
