#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ptx_frontend/kernel.h"

namespace heddle::ptx {

class ReuseFilter;

// Everything that one run of a kernel depends on.
struct Launch {
  Dim3 grid{1, 1, 1};
  Dim3 block{1, 1, 1};
  uint32_t dynamic_shared_bytes = 0;
  uint32_t stack_bytes = 0;  // Per thread; a multiple of 16.
  std::vector<uint8_t> parameters;
  uint64_t parameter_address = 0;  // Where memory holds the same bytes, padded to 16.
  uint64_t data_address = 0;
  // For malloc() and free(), or 0. The first 16 bytes of a new heap must be zeros.
  uint64_t heap_address = 0;
  uint64_t heap_bytes = 0;
  uint64_t id = 0;
  std::array<uint32_t, 4> environment{};

  uint32_t sm_count = 1;
  uint32_t sm_warps = 64;
  uint64_t clock_hertz = 1'000'000'000;
  // Added to %globaltimer, because the clock may have had another rate.
  int64_t timer_offset_ns = 0;
  ReuseFilter* reuse = nullptr;  // If set, it sees the first lane of each global load and store.

  uint64_t block_count() const { return uint64_t{grid[0]} * grid[1] * grid[2]; }
  uint32_t block_threads() const { return block[0] * block[1] * block[2]; }
  uint32_t block_warps() const { return (block_threads() + 31) / 32; }
  uint64_t block_local_bytes() const { return uint64_t{block_warps()} * 32 * stack_bytes; }
};

// Where and when one block runs.
struct Placement {
  uint64_t block = 0;  // Counted with x fastest.
  uint32_t sm = 0;
  uint64_t local_memory = 0;  // The virtual address of its block_local_bytes().
  uint64_t cycle = 0;
};

// What threads have done.
struct Tally {
  uint64_t warp_instructions = 0;
  uint64_t thread_instructions = 0;
  uint64_t issue_cycles = 0;
  uint64_t global_bytes = 0;
};

// Text from a kernel, for its host to collect.
struct KernelOutput {
  std::string printed;
  std::string failed_assertions;
};

}  // namespace heddle::ptx
