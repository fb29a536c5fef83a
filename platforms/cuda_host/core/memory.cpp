#include "platforms/cuda_host/core/memory.h"

#include <sys/mman.h>

#include <iterator>
#include <utility>
#include <vector>

#include "platforms/cuda_host/core/failure.h"

namespace heddle::cuda {
namespace {

constexpr uintptr_t kPage = HEDDLE_PAGE_BYTES;

// The entry of a map by address that shares a byte with the range, or null.
template <class Map>
const typename Map::mapped_type* overlapping(const Map& map, uintptr_t begin, uint64_t bytes) {
  const auto above = map.lower_bound(begin + bytes);
  if (above == map.begin()) return nullptr;
  const auto& [address, entry] = *std::prev(above);
  return address + entry.bytes > begin ? &entry : nullptr;
}

// The first page, the last, and those between, as address and size.
std::vector<std::pair<uintptr_t, uint64_t>> page_runs_of(const Region& region) {
  const uintptr_t first = region.begin / kPage * kPage;
  const uintptr_t last = (region.begin + region.bytes - 1) / kPage * kPage;
  std::vector<std::pair<uintptr_t, uint64_t>> runs = {{first, kPage}};
  if (last > first + kPage) runs.emplace_back(first + kPage, last - first - kPage);
  if (last > first) runs.emplace_back(last, kPage);
  return runs;
}

}  // namespace

void* Memory::allocate(MemoryKind kind, size_t bytes, unsigned flags) {
  if (bytes == 0) return nullptr;
  uint64_t address = 0;
  if (kind == MemoryKind::kDevice) {
    check(heddle_alloc(device_, bytes, &address));
  } else {
    void* memory = nullptr;
    check(heddle_alloc_host(device_, bytes, &memory, &address));
    host_regions_[address] = {kind, address, bytes, flags};
  }
  return reinterpret_cast<void*>(address);
}

void Memory::free(void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  check(heddle_free(device_, address));
  host_regions_.erase(address);
}

void Memory::map_run(uintptr_t begin, uint64_t bytes) {
  if (!page_runs_.contains(begin)) {
    void* pages = reinterpret_cast<void*>(begin);
    // msync fails on pages that the process does not have.
    require(msync(pages, bytes, MS_ASYNC) == 0);
    require(host_.lend(pages, bytes), cudaErrorMemoryAllocation);
    uint64_t address = begin;
    const heddle_result result = heddle_map(device_, pages, bytes, &address);
    if (result != HEDDLE_OK) host_.take_back(pages);
    check(result);
  }
  page_runs_[begin].bytes = bytes;
  ++page_runs_[begin].users;
}

void Memory::unmap_run(uintptr_t begin) {
  if (--page_runs_.at(begin).users > 0) return;
  check(heddle_free(device_, begin));
  host_.take_back(reinterpret_cast<void*>(begin));
  page_runs_.erase(begin);
}

void Memory::register_host(void* pointer, size_t bytes, unsigned flags) {
  const Region region{MemoryKind::kRegistered, reinterpret_cast<uintptr_t>(pointer), bytes, flags};
  require(pointer && bytes > 0 && region.begin + bytes > region.begin);
  const Region* other = overlapping(host_regions_, region.begin, bytes);
  require(!other || other->kind != MemoryKind::kRegistered, cudaErrorHostMemoryAlreadyRegistered);
  require(!other && region_of(pointer).kind == MemoryKind::kPageable);

  const auto runs = page_runs_of(region);
  size_t mapped = 0;
  try {
    for (; mapped < runs.size(); ++mapped) map_run(runs[mapped].first, runs[mapped].second);
  } catch (...) {
    while (mapped > 0) unmap_run(runs[--mapped].first);
    throw;
  }
  host_regions_[region.begin] = region;
}

void Memory::unregister_host(void* pointer) {
  const Region region = region_of(pointer);
  require(region.kind == MemoryKind::kRegistered, cudaErrorHostMemoryNotRegistered);
  require(region.begin == reinterpret_cast<uintptr_t>(pointer));
  check(heddle_synchronize(device_));
  for (const auto& run : page_runs_of(region)) unmap_run(run.first);
  host_regions_.erase(region.begin);
}

void Memory::take_back_all_pages() {
  for (const auto& run : page_runs_) host_.take_back(reinterpret_cast<void*>(run.first));
  page_runs_.clear();
}

Region Memory::region_of(const void* pointer) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (const Region* region = overlapping(host_regions_, address, 1)) return *region;
  heddle_allocation found;
  if (overlapping(page_runs_, address, 1) || !heddle_find_allocation(device_, address, &found)) {
    return {};
  }
  // The only other host memory that a program sees is that of its managed variables.
  return {found.host ? MemoryKind::kManaged : MemoryKind::kDevice, found.address, found.bytes};
}

uint64_t Memory::available_bytes() const { return heddle_available_memory(device_); }

}  // namespace heddle::cuda
