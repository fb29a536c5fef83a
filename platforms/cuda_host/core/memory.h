#pragma once

#include <driver_types.h>

#include <cstddef>
#include <cstdint>
#include <map>

#include "heddle/driver.h"
#include "platforms/host/host.h"

namespace heddle::cuda {

enum class MemoryKind { kPageable, kDevice, kPinned, kManaged, kRegistered };

// One allocation. Every kind but kPageable has the same address on the GPU as on the host.
struct Region {
  MemoryKind kind = MemoryKind::kPageable;
  uintptr_t begin = 0;
  uint64_t bytes = 0;
  unsigned flags = 0;

  // `pointer` lies inside.
  bool holds(const void* pointer, uint64_t count) const {
    return count <= begin + bytes - reinterpret_cast<uintptr_t>(pointer);
  }
};

class Memory {
 public:
  Memory(Host& host, heddle_device* device) : host_(host), device_(device) {}

  // Null for 0 bytes.
  void* allocate(MemoryKind kind, size_t bytes, unsigned flags = 0);
  void free(void* pointer);

  void register_host(void* pointer, size_t bytes, unsigned flags);
  void unregister_host(void* pointer);
  // For after a reset, which has unmapped the pages already.
  void take_back_all_pages();

  Region region_of(const void* pointer) const;
  uint64_t available_bytes() const;

 private:
  // Registrations may share their first and last pages, so those are mapped on their own.
  struct PageRun {
    uint64_t bytes = 0;
    unsigned users = 0;
  };

  void map_run(uintptr_t begin, uint64_t bytes);
  void unmap_run(uintptr_t begin);

  Host& host_;
  heddle_device* device_;
  std::map<uintptr_t, Region> host_regions_;
  std::map<uintptr_t, PageRun> page_runs_;
};

}  // namespace heddle::cuda
