#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace heddle {

// What the blocks count at cycle level. docs/cycle-level.md defines each.
#define HEDDLE_COUNTERS(X)                        \
  X(kIssued, "sm.issued")                         \
  X(kStallUnit, "sm.stall_unit")                  \
  X(kStallMemoryQueue, "sm.stall_memory_queue")   \
  X(kStallDependency, "sm.stall_dependency")      \
  X(kStallFetch, "sm.stall_fetch")                \
  X(kStallMemory, "sm.stall_memory")              \
  X(kStallSleep, "sm.stall_sleep")                \
  X(kStallBarrier, "sm.stall_barrier")            \
  X(kIdle, "sm.idle")                             \
  X(kInstructionMisses, "sm.instruction_misses")  \
  X(kRegisterConflicts, "sm.register_conflicts")  \
  X(kTensorCycles, "sm.tensor_cycles")            \
  X(kSharedAccesses, "shared.accesses")           \
  X(kSharedConflicts, "shared.conflicts")         \
  X(kL1Reads, "l1.read_requests")                 \
  X(kL1ReadHits, "l1.read_hits")                  \
  X(kL1ReadMisses, "l1.read_misses")              \
  X(kL1ReadMerges, "l1.read_merges")              \
  X(kL1WriteSectors, "l1.write_sectors")          \
  X(kL1BypassSectors, "l1.bypass_sectors")        \
  X(kL1Fences, "l1.fences")                       \
  X(kConstantReads, "constant.requests")          \
  X(kConstantHits, "constant.hits")               \
  X(kConstantMisses, "constant.misses")           \
  X(kConstantMerges, "constant.merges")           \
  X(kTextureReads, "texture.requests")            \
  X(kTextureHits, "texture.hits")                 \
  X(kTextureMisses, "texture.misses")             \
  X(kTlbHits, "mmu.tlb_hits")                     \
  X(kTlbMisses, "mmu.tlb_misses")                 \
  X(kWalks, "mmu.walks")                          \
  X(kCrossbarRequests, "crossbar.requests")       \
  X(kCrossbarBlocked, "crossbar.blocked")         \
  X(kCrossbarFar, "crossbar.far_requests")        \
  X(kL2ReadHits, "l2.read_hits")                  \
  X(kL2ReadMisses, "l2.read_misses")              \
  X(kL2ReadMerges, "l2.read_merges")              \
  X(kL2WriteSectors, "l2.write_sectors")          \
  X(kL2AtomicSectors, "l2.atomic_sectors")        \
  X(kL2BypassSectors, "l2.bypass_sectors")        \
  X(kL2WriteBackSectors, "l2.write_back_sectors") \
  X(kDramReadBytes, "dram.read_bytes")            \
  X(kDramWriteBytes, "dram.write_bytes")          \
  X(kDramRequests, "dram.requests")               \
  X(kDramActivates, "dram.activates")             \
  X(kSysmemReadBytes, "sysmem.read_bytes")        \
  X(kSysmemWriteBytes, "sysmem.write_bytes")      \
  X(kBlocks, "dispatcher.blocks")                 \
  X(kCopiedBytes, "copy_engine.bytes")            \
  X(kPackets, "command_processor.packets")

#define HEDDLE_COUNTER_ID(id, name) id,
#define HEDDLE_COUNTER_NAME(id, name) name,
enum class Counter : uint8_t { HEDDLE_COUNTERS(HEDDLE_COUNTER_ID) };
constexpr std::array kCounterNames = {HEDDLE_COUNTERS(HEDDLE_COUNTER_NAME)};
#undef HEDDLE_COUNTER_ID
#undef HEDDLE_COUNTER_NAME

struct Counters {
  std::array<uint64_t, kCounterNames.size()> values{};

  uint64_t& operator[](Counter counter) { return values[static_cast<size_t>(counter)]; }
};

}  // namespace heddle
