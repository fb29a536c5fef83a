#include "platforms/cuda_host/core/mappings.h"

#include <array>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "platforms/cuda_host/core/device.h"
#include "platforms/cuda_host/core/runtime.h"
#include "platforms/host/host.h"

namespace heddle::cuda {
namespace {

constexpr uintptr_t kPage = HEDDLE_PAGE_BYTES;

// Whole pages, which several regions may share.
struct Run {
  uint64_t bytes = 0;
  unsigned users = 0;
};
using Runs = std::map<uintptr_t, Run>;

Runs loans;  // Of the program's memory to the bus.
std::array<Runs, HEDDLE_ADDRESS_SLOTS> mapped_runs;

Runs::iterator run_at(Runs& runs, uintptr_t address) {
  const auto above = runs.upper_bound(address);
  if (above == runs.begin()) return runs.end();
  const auto run = std::prev(above);
  return address - run->first < run->second.bytes ? run : runs.end();
}

// Registrations may share their first and last pages, so those are runs of their own.
std::vector<std::pair<uintptr_t, uint64_t>> registered_runs(const Region& region) {
  const uintptr_t first = region.begin / kPage * kPage;
  const uintptr_t last = (region.begin + region.bytes - 1) / kPage * kPage;
  std::vector<std::pair<uintptr_t, uint64_t>> runs = {{first, kPage}};
  if (last > first + kPage) runs.emplace_back(first + kPage, last - first - kPage);
  if (last > first) runs.emplace_back(last, kPage);
  return runs;
}

void end_loan(uintptr_t begin) {
  if (--loans.at(begin).users > 0) return;
  host().run([&](heddle_device*) { host().take_back(reinterpret_cast<void*>(begin)); });
  loans.erase(begin);
}

void map_own_pages(Device& device, uintptr_t begin, uint64_t bytes) {
  Runs& runs = mapped_runs[device.number];
  if (!runs.contains(begin)) {
    void* pages = reinterpret_cast<void*>(begin);
    require(loans.contains(begin) || host().lend(pages, bytes), cudaErrorMemoryAllocation);
    ++loans.try_emplace(begin, Run{bytes}).first->second.users;
    uint64_t address = begin;
    const cudaError_t error = device.attempt(heddle_map, pages, bytes, &address);
    if (error != cudaSuccess) end_loan(begin);
    check(error);
  }
  ++runs.try_emplace(begin, Run{bytes}).first->second.users;
}

void unmap_own_pages(Device& device, uintptr_t begin) {
  Runs& runs = mapped_runs[device.number];
  if (--runs.at(begin).users > 0) return;
  runs.erase(begin);
  device.attempt(heddle_release, begin);
  end_loan(begin);
}

void map_registered(Device& device, const Region& region) {
  const auto runs = registered_runs(region);
  size_t done = 0;
  try {
    for (; done < runs.size(); ++done) map_own_pages(device, runs[done].first, runs[done].second);
  } catch (const Failure&) {
    while (done > 0) unmap_own_pages(device, runs[--done].first);
    throw;
  }
}

}  // namespace

void map_into(Device& device, const Region& region) {
  if (region.kind == MemoryKind::kRegistered) return map_registered(device, region);
  Runs& runs = mapped_runs[device.number];
  auto run = run_at(runs, region.begin);
  if (run == runs.end()) {
    heddle_allocation pages{};
    // Host memory needs no aperture.
    device.call(heddle_map_peer, region.device->driver,
                host().aperture(region.device->number).value_or(0), region.begin, &pages);
    run = runs.emplace(pages.address, Run{pages.bytes}).first;
  }
  ++run->second.users;
}

void unmap_from(Device& device, const Region& region) {
  if (region.kind == MemoryKind::kRegistered) {
    for (const auto& run : registered_runs(region)) unmap_own_pages(device, run.first);
    return;
  }
  Runs& runs = mapped_runs[device.number];
  const auto run = run_at(runs, region.begin);
  if (--run->second.users > 0) return;
  const heddle_allocation pages = {run->first, run->second.bytes};
  runs.erase(run);
  device.attempt(heddle_unmap_peer, &pages);
}

bool is_on_loan(uintptr_t address) { return run_at(loans, address) != loans.end(); }

}  // namespace heddle::cuda
