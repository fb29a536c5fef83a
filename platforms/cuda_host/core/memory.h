// The allocations of all devices, which share one space of addresses with the host.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle::cuda {

class Context;
class Device;
class Pool;
class Queue;

inline uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

enum class MemoryKind { kPageable, kDevice, kPinned, kManaged, kRegistered };

// One allocation. Every kind but kPageable has the same address on a GPU as on the host.
struct Region {
  MemoryKind kind = MemoryKind::kPageable;
  uintptr_t begin = 0;
  uint64_t bytes = 0;
  unsigned flags = 0;
  Device* device = nullptr;
  Context* owner = nullptr;  // Null for a pool's memory, and for a module's variables.
  Pool* pool = nullptr;
  unsigned guests = 0;  // The bits of the other devices that may use a pool's memory.
  unsigned mapped = 0;  // The bits of the devices to which it has been given.
  uint64_t id = 0;      // 0 unless the program allocated or registered it.

  // `pointer` lies inside.
  bool holds(const void* pointer, uint64_t count) const {
    return count <= begin + bytes - reinterpret_cast<uintptr_t>(pointer);
  }
  bool starts_at(const void* pointer) const {
    return id != 0 && begin == reinterpret_cast<uintptr_t>(pointer);
  }
  bool is_reachable_from(const Device& user) const;
};

namespace memory {

// `region` has all but an address. Null for 0 bytes.
void* allocate(Region region);
// Device memory that the program cannot free by its address.
char* allocate_hidden(Context& owner, uint64_t bytes);
void hide(const void* pointer);
void register_host(Context& owner, void* pointer, size_t bytes, unsigned flags);

// Waits for the work of every context that can reach the allocation.
void wait_for_users(const Region& region);
// Frees or unregisters it at once.
void release(const void* pointer);
// Both.
void free(const void* pointer);
void release_all_of(const Context& owner);
// Before a reset of the device.
void forget(Device& device);

Region region_of(const void* pointer);
// Whether the process has memory there. Only its first and last pages are tried for writing.
bool is_host_range(const void* pointer, size_t bytes, bool is_written = false);
// Silicon would still hold the pages of registered memory that the program has freed.
void replace_lost_pages();

// Tells a checker that a pool's block is now allocated or freed: at once, or after the queue's
// work.
void note_allocated(const void* pointer, uint64_t bytes, Queue& queue);
void note_freed(const void* pointer, Queue* queue = nullptr);

void set_guests(const void* pointer, unsigned guests);
// After a change in which devices are in use, or are peers.
void update_mappings();

}  // namespace memory
}  // namespace heddle::cuda
