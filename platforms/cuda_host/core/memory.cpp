#include "platforms/cuda_host/core/memory.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <iterator>
#include <map>
#include <vector>

#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/mappings.h"
#include "platforms/cuda_host/core/runtime.h"

namespace heddle::cuda {

bool Region::is_reachable_from(const Device& user) const {
  return (device == &user && kind != MemoryKind::kRegistered) || (mapped & user.bit()) != 0;
}

namespace memory {
namespace {

std::map<uintptr_t, Region> regions;
uint64_t last_id = 0;

char* page_of(uintptr_t address) {
  return reinterpret_cast<char*>(address - address % HEDDLE_PAGE_BYTES);
}

// The kernel adds 0 atomically, which fails where a store would crash.
bool is_writable(void* word) {
  return syscall(SYS_futex, word, FUTEX_WAKE_OP_PRIVATE, 0, nullptr, word,
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

// A region that shares a byte with the range, or null.
const Region* overlapping(uintptr_t begin, uint64_t bytes) {
  const auto above = regions.lower_bound(begin + bytes);
  if (above == regions.begin()) return nullptr;
  const Region& region = std::prev(above)->second;
  return region.begin + region.bytes > begin ? &region : nullptr;
}

bool is_wanted_on(const Device& device, const Region& region) {
  if (device.open_contexts() == 0 || device.fault != cudaSuccess) return false;
  if (region.kind == MemoryKind::kRegistered) return true;
  if (&device == region.device) return false;
  if (region.kind != MemoryKind::kDevice) return true;
  return region.pool ? region.guests & device.bit() : device.peers & region.device->bit();
}

void update(Region& region) {
  for (Device& device : devices()) {
    const bool is_mapped = region.mapped & device.bit();
    if (is_wanted_on(device, region) == is_mapped) continue;
    is_mapped ? unmap_from(device, region) : map_into(device, region);
    region.mapped ^= device.bit();
    // The driver knows only the pages, which regions share.
    device.attempt(heddle_annotate, is_mapped ? HEDDLE_NOTE_UNUSED : HEDDLE_NOTE_BORROWED,
                   region.begin, region.bytes);
  }
}

Region take_out(uintptr_t begin) {
  const Region region = regions.extract(begin).mapped();
  for (Device& device : devices()) {
    if ((region.mapped & device.bit()) == 0) continue;
    device.attempt(heddle_annotate, HEDDLE_NOTE_FREED, region.begin, region.bytes);
    unmap_from(device, region);
  }
  return region;
}

void* add(Region region) {
  void* pointer = reinterpret_cast<void*>(region.begin);
  region.id = ++last_id;
  try {
    update(regions[region.begin] = region);
  } catch (const Failure&) {
    release(pointer);
    throw;
  }
  return pointer;
}

void note(const Region& region, heddle_note kind, uint64_t bytes, Queue* queue) {
  Device& device = *region.device;
  const uint64_t address = region.begin;
  if (queue != nullptr && &queue->context.device == &device) {
    return queue->submit([&device, kind, address, bytes](unsigned ring) {
      device.attempt(heddle_annotate, kind + HEDDLE_NOTE_AFTER_RING(ring), address, bytes);
    });
  }
  // The GPU cannot tell when another's queue gets that far.
  device.attempt(heddle_annotate, queue != nullptr ? HEDDLE_NOTE_BORROWED : kind, address, bytes);
}

std::vector<uintptr_t> select(Body<bool, const Region&> is_chosen) {
  std::vector<uintptr_t> addresses;
  for (const auto& [begin, region] : regions) {
    if (is_chosen(region)) addresses.push_back(begin);
  }
  return addresses;
}

}  // namespace

void* allocate(Region region) {
  if (region.bytes == 0) return nullptr;
  uint64_t address = 0;
  if (region.kind == MemoryKind::kDevice) {
    region.device->call(heddle_alloc, region.bytes, &address);
  } else {
    void* memory = nullptr;
    region.device->call(heddle_alloc_host, region.bytes, &memory, &address);
  }
  region.begin = address;
  return add(region);
}

char* allocate_hidden(Context& owner, uint64_t bytes) {
  void* pointer = allocate(
      {.kind = MemoryKind::kDevice, .bytes = bytes, .device = &owner.device, .owner = &owner});
  hide(pointer);
  return static_cast<char*>(pointer);
}

void hide(const void* pointer) { regions.at(reinterpret_cast<uintptr_t>(pointer)).id = 0; }

void register_host(Context& owner, void* pointer, size_t bytes, unsigned flags) {
  const auto begin = reinterpret_cast<uintptr_t>(pointer);
  require(pointer && bytes > 0 && begin + bytes > begin);
  const Region* other = overlapping(begin, bytes);
  require(!other || other->kind != MemoryKind::kRegistered, cudaErrorHostMemoryAlreadyRegistered);
  require(!other && region_of(pointer).kind == MemoryKind::kPageable &&
          is_host_range(pointer, bytes, true));
  add({MemoryKind::kRegistered, begin, bytes, flags, &owner.device, &owner});
}

void wait_for_users(const Region& region) {
  if (region.kind == MemoryKind::kRegistered) replace_lost_pages();
  for (Device& device : devices()) {
    // Another thread may add a context meanwhile.
    for (size_t i = device.contexts.size(); i-- > 0;) {
      Context& context = *device.contexts[i];
      if (!context.is_open()) continue;
      if (!region.is_reachable_from(device) && !context.copies_between_devices) continue;
      context.finish();
    }
  }
  check(region.device->fault);
}

void release(const void* pointer) {
  require(regions.contains(reinterpret_cast<uintptr_t>(pointer)));
  const Region region = take_out(reinterpret_cast<uintptr_t>(pointer));
  if (region.kind != MemoryKind::kRegistered) region.device->call(heddle_release, region.begin);
}

void free(const void* pointer) {
  wait_for_users(region_of(pointer));
  release(pointer);
}

void release_all_of(const Context& owner) {
  for (const uintptr_t begin : select([&](const Region& each) { return each.owner == &owner; })) {
    release(reinterpret_cast<void*>(begin));
  }
}

void forget(Device& device) {
  for (const uintptr_t begin : select([&](const Region& each) { return each.device == &device; })) {
    take_out(begin);
  }
  update_mappings();
}

Region region_of(const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (const Region* region = overlapping(address, 1)) return *region;
  if (is_on_loan(address)) return {};
  for (Device& device : devices()) {
    heddle_allocation found;
    if (!heddle_find_allocation(device.driver, address, &found)) continue;
    // The only other host memory that a program sees is that of its managed variables.
    const MemoryKind kind = found.host ? MemoryKind::kManaged : MemoryKind::kDevice;
    return {kind, found.address, found.bytes, 0, &device};
  }
  return {};
}

// msync fails on pages that the process does not have.
bool is_host_range(const void* pointer, size_t bytes, bool is_written) {
  const auto begin = reinterpret_cast<uintptr_t>(pointer);
  const uintptr_t end = begin + bytes;
  return end >= begin && msync(page_of(begin), begin % HEDDLE_PAGE_BYTES + bytes, MS_ASYNC) == 0 &&
         (!is_written || (is_writable(page_of(begin)) && is_writable(page_of(end - 1))));
}

void replace_lost_pages() {
  for (const auto& [begin, region] : regions) {
    if (region.kind != MemoryKind::kRegistered) continue;
    if (is_host_range(reinterpret_cast<void*>(begin), region.bytes)) continue;
    for (char* page = page_of(begin); page <= page_of(begin + region.bytes - 1);
         page += HEDDLE_PAGE_BYTES) {
      mmap(page, HEDDLE_PAGE_BYTES, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    }
  }
}

void note_allocated(const void* pointer, uint64_t bytes, Queue& queue) {
  if (const Region region = region_of(pointer); region.device != nullptr)
    note(region, HEDDLE_NOTE_DEVICE, bytes, &queue);
}

void note_freed(const void* pointer, Queue* queue) {
  if (const Region region = region_of(pointer); region.device != nullptr)
    note(region, HEDDLE_NOTE_FREED, region.bytes, queue);
}

void set_guests(const void* pointer, unsigned guests) {
  Region& region = regions.at(reinterpret_cast<uintptr_t>(pointer));
  region.guests = guests;
  update(region);
}

void update_mappings() {
  for (auto& [begin, region] : regions) update(region);
}

}  // namespace memory
}  // namespace heddle::cuda
