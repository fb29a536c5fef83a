// The direct way to memory: which host bytes stand behind a lane's address.
#pragma once

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {

// Local memory interleaves the lanes' words, so that a warp's access to one variable is dense.
constexpr uint64_t local_offset(uint64_t address, unsigned lane) {
  return address / 4 * (4 * kLanes) + 4 * lane + address % 4;
}

// A range of an instruction's own addresses that lies in host memory.
struct Region {
  uint8_t* host = nullptr;
  uint64_t start = 0;
  uint64_t bytes = 0;  // A multiple of kMaxAccessBytes, as is `start`.
  bool interleaved = false;

  bool covers(uint64_t address) const { return address - start < bytes; }
  uint8_t* at(uint64_t address, unsigned lane) const {
    return host + (interleaved ? local_offset(address - start, lane) : address - start);
  }
};

// Covers the address unless the access must become a request, or a fault.
Region find_other_region(Context& context, Space space, uint64_t address, bool write);

inline Region find_region(Context& context, Space space, uint64_t address, bool write) {
  if (space == Space::kShared) return {context.shared, 0, context.shared_bytes};
  if (space != Space::kGlobal) return find_other_region(context, space, address, write);
  const Window& window = context.ports.data->window(address, write);
  return {window.host, window.start, window.size(write)};
}

// The address follows a load's or an atomic's results, and comes before a store's values.
inline Slot address_operand(const Op& op) {
  return op.operands[op.access.kind == AccessKind::kStore ? 0 : op.access.elements];
}

// How many bytes of an access each of its registers holds.
inline uint32_t register_bytes(const Access& access) {
  if (access.kind != AccessKind::kAtomic) return bytes_of(access.type);
  return access.bytes < 8 ? access.bytes : 8;
}

inline uint64_t lane_address(const Op& op, const Context& context, Slot base, unsigned lane) {
  if (op.mode.wide_address) return context.row<uint64_t>(base)[lane] + op.offset;
  return static_cast<uint32_t>(context.row<uint32_t>(base)[lane] + op.offset);
}

}  // namespace heddle::ptx
