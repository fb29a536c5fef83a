// Which memory an instruction is about to read or write.
#pragma once

#include <span>

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {

// Each lane touches `access.bytes` from its address, which has not been checked.
struct Touch {
  Access access;
  LaneMask lanes = 0;
  // Generic: shared and local memory lie in their windows, and all other spaces are virtual.
  std::array<uint64_t, kLanes> addresses;
  const uint32_t* sizes = nullptr;  // A copy's lanes may each read less.

  uint32_t bytes_of(unsigned lane) const { return sizes != nullptr ? sizes[lane] : access.bytes; }
};

// An asynchronous copy has two, its source first. Textures and system calls have none.
using Touches = std::array<Touch, 2>;

constexpr Space space_of_generic(uint64_t address) {
  return address - kSharedWindow < kWindowBytes  ? Space::kShared
         : address - kLocalWindow < kWindowBytes ? Space::kLocal
                                                 : Space::kGlobal;
}

// The generic address of a space's address 0.
uint64_t generic_start(Space space, const Launch& launch);

bool touches_memory(const StepInfo& step);
std::span<const Touch> find_touches(const Op& op, const StepInfo& step, const Context& context,
                                    LaneMask lanes, Touches& room);

}  // namespace heddle::ptx
