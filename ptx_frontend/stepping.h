// What a cycle-level model needs to run a block one instruction at a time.
#pragma once

#include <array>
#include <cstdint>

#include "ptx_frontend/memory_port.h"
#include "ptx_frontend/options.h"

namespace heddle::ptx {

struct Op;

enum class StepKind : uint8_t {
  kCompute,
  kAccess,
  kFence,       // Stepping it does nothing: the model carries it out.
  kSystemCall,  // It reads memory through the ports, which may wait.
  kFrame,       // A call, return or exit. Every earlier load must have finished.
};

// What an instruction needs before it can issue, and what it then occupies.
struct StepInfo {
  StepKind kind = StepKind::kCompute;
  Unit unit = Unit::kInteger;
  // False for the extra steps into which one instruction is broken. They take no issue slot.
  bool principal = false;
  bool returns_data = false;  // A load, or an atomic whose result is used.
  uint8_t result_count = 0;
  uint8_t register_count = 0;
  // The results, then the sources and guard. They count up to Kernel::register_rows.
  std::array<uint32_t, 7> registers{};
  uint8_t predicates = 0;  // A bit for each of `registers` that is one.
  Access access;
  uint32_t position = 0;  // In the kernel's code.
};

// A warp's access between its issue and its completion.
struct WarpAccess {
  // Its lanes are those outside shared memory, and its addresses are virtual.
  MemoryRequest request;
  // Of those, the lanes whose consecutive words lie a row of words apart.
  LaneMask local = 0;
  // These have been served already.
  LaneMask shared = 0;
  std::array<uint32_t, kLanes> shared_addresses;

  bool fences = false;  // A fence whose guard let some lane through.

  // For the executor.
  const Op* op = nullptr;
  void* frame = nullptr;
  bool polls = false;
};

struct StepOutcome {
  uint32_t woken_warps = 0;  // A bit for each that a barrier has released.
  uint64_t sleep_cycles = 0;
  bool warp_finished = false;
};

}  // namespace heddle::ptx
