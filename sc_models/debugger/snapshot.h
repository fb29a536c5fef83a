// Where every thread is at a stop.
#pragma once

#include <map>

#include "ptx_frontend/debug/types.h"
#include "ptx_frontend/kernel.h"
#include "sc_models/debugger/thread_set.h"

namespace heddle::debug {

struct GpuState {
  std::string name;
  uint32_t compute_capability = 0;  // 70 for sm_70.
  uint32_t sms = 0;
  uint32_t warps_per_sm = 0;
  uint64_t cycle = 0;
};

// Lanes of one warp at one place.
struct PathState {
  enum Status : uint8_t {
    kActive,    // They run next.
    kDiverged,  // They wait for other lanes' turn to end.
    kBlocked,   // At a barrier or a warp-wide instruction.
  };

  uint32_t lanes = 0;
  uint64_t pc = 0;
  Status status = kActive;
};

struct WarpState {
  uint32_t slot = 0;             // Among its SM's.
  std::vector<PathState> paths;  // Lanes that have exited are in none.
};

struct ResidentBlock {
  uint64_t number = 0;
  uint32_t sm = 0;
  std::vector<WarpState> warps;
};

struct KernelState {
  uint64_t number = 0;  // As in ThreadId.
  uint32_t gpu = 0;
  uint64_t grid_number = 0;  // From 1 on each GPU.
  std::string name;
  std::string arguments;  // As in "a=0x200000, n=32".
  std::string lacking;    // As in Symbols.
  ptx::Dim3 grid{};
  ptx::Dim3 block{};
  uint64_t entry_pc = 0;
  std::vector<ResidentBlock> resident;  // In order.
  // Each first block and the one after its last. Those in neither list have not started.
  std::vector<std::pair<uint64_t, uint64_t>> complete;
};

struct Snapshot {
  std::vector<GpuState> gpus;
  std::vector<KernelState> kernels;
  std::vector<ThreadRange> frozen;
  std::map<uint64_t, Place> places;  // For each pc above.
};

}  // namespace heddle::debug
