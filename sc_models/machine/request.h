// What observers know of a memory request.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace heddle {

constexpr uint32_t kNone = ~0U;

// A block of the GPU, such as "sm" 3.
struct Place {
  const char* block = "";
  uint32_t number = kNone;
  uint32_t sm = kNone;
  uint32_t partition = kNone;  // A memory channel, with its L2 slices.
};

// In the order in which a request passes them. Until kDone they divide its latency.
enum class Stage : uint8_t {
  kL1,             // In or before one of the SM's caches.
  kMmu,            // Being translated, or waiting behind requests that are.
  kCrossbarQueue,  // Waiting for the crossbar's bandwidth, or for room at the slice.
  kCrossbar,
  kL2Queue,
  kL2,
  kMemory,  // Waiting for DRAM or system memory.
  kReply,
  kDone,
};
constexpr size_t kTimedStages = static_cast<size_t>(Stage::kDone);
constexpr std::array<const char*, kTimedStages + 1> kStageNames = {
    "l1", "mmu", "crossbar_queue", "crossbar", "l2_queue", "l2", "memory", "reply", "done"};

// It travels in the payload, and is kept up only while somebody subscribes to requests. What a
// cache fetches for a request is that same request, going on.
struct Request {
  enum class Kind : uint8_t {
    kRead,  // The command processor's, the copy engine's or the MMU's.
    kWrite,
    kGlobalRead,
    kGlobalWrite,
    kLocalRead,
    kLocalWrite,
    kConstantRead,
    kTextureRead,
    kAtomic,
    kFence,
    kFlush,
    kWriteBack,
  };

  // The instruction that made it, if one did.
  struct Origin {
    uint64_t launch = 0;
    uint32_t sm = kNone;
    uint32_t warp = kNone;
    uint32_t position = 0;  // In the kernel's code.
  };

  // Each stage changes the first three, so they lie together.
  Stage stage = Stage::kL1;
  uint64_t changed_at = 0;  // When it entered its stage.
  std::array<uint32_t, kStageNames.size()> cycles_in{};
  uint64_t number = 0;
  uint64_t made_at = 0;
  Origin origin;
  Kind kind = Kind::kRead;
  // The rest is brought up to date when observers are told.
  bool is_system = false;      // Once the address is physical.
  uint32_t partition = kNone;  // Likewise.
  uint64_t address = 0;        // Of its first byte; virtual until the MMU has passed it.
  uint32_t bytes = 0;

  bool reads() const {
    return kind != Kind::kWrite && kind != Kind::kGlobalWrite && kind != Kind::kLocalWrite &&
           kind < Kind::kFence;
  }
};

inline constexpr std::array kRequestKindNames = {
    "read",          "write",        "global_read", "global_write", "local_read", "local_write",
    "constant_read", "texture_read", "atomic",      "fence",        "flush",      "write_back"};

// What a block holds at one moment.
struct BlockState {
  struct Entry {
    std::string detail;  // As "key=value key=value".
    const Request* request = nullptr;
  };
  struct Queue {
    const char* name;
    std::vector<Entry> entries;
  };

  Place place;
  std::vector<Queue> queues;
};

}  // namespace heddle
