#include "sc_models/debugger/global_memory.h"

#include <fmt/core.h>

#include <algorithm>

namespace heddle::debug {
namespace {

using ptx::AccessKind;

// Visits the address, the offset in the lane's data and the size of each piece of a lane's access.
template <class Visit>
void for_each_piece(const ptx::WarpAccess& access, unsigned lane, Visit visit) {
  const unsigned bytes = access.request.access.bytes;
  const unsigned piece = (access.local >> lane & 1) != 0 ? std::min(bytes, 4U) : bytes;
  for (unsigned at = 0; at < bytes; at += piece)
    visit(access.request.addresses[lane] + at * ptx::kLanes, at, piece);
}

bool writes(const AccessInFlight& entry) {
  return entry.step->kind == ptx::StepKind::kAccess &&
         entry.access->request.access.kind != AccessKind::kLoad;
}

bool touches(const AccessInFlight& entry, ptx::LaneMask lanes, uint64_t address, uint64_t bytes) {
  bool meets = false;
  ptx::for_each_lane(lanes, [&](unsigned lane) {
    for_each_piece(*entry.access, lane, [&](uint64_t start, unsigned /*at*/, unsigned count) {
      meets = meets || (start < address + bytes && address < start + count);
    });
  });
  return meets;
}

// `memory` holds whole aligned accesses, from `address`.
void perform(const AccessInFlight& entry, uint64_t address, std::span<uint8_t> memory) {
  const ptx::MemoryRequest& request = entry.access->request;
  ptx::for_each_lane(entry.unperformed, [&](unsigned lane) {
    for_each_piece(*entry.access, lane, [&](uint64_t start, unsigned at, unsigned count) {
      if (start - address >= memory.size()) return;
      ptx::LaneData data = request.data[lane];
      if (request.access.kind == AccessKind::kAtomic) {
        ptx::apply_atomic(request.access, &memory[start - address], data);
      } else {
        std::copy_n(&data[at], count, &memory[start - address]);
      }
    });
  });
}

}  // namespace

void cannot_access(uint64_t address) {
  throw Error(fmt::format("Cannot access memory at address {:#x}", address));
}

void GlobalMemory::fail(uint64_t address, uint64_t bytes) const {
  for (const uint64_t end = address + bytes; address != end;) {
    const DebugAccess::Mapping mapping = access_.find_mapping(address);
    if (!mapping.is_known) break;
    if (mapping.bytes == 0) cannot_access(address);
    address += std::min(end - address, mapping.start + mapping.bytes - address);
  }
  throw Error("The platform's memory does not answer transport_dbg.");
}

const GlobalMemory::Accesses& GlobalMemory::in_flight() {
  if (in_flight_) return *in_flight_;
  in_flight_.emplace();
  for (const DebugAccess::Sm& sm : access_.sms) sm.list_accesses(*in_flight_);
  std::ranges::stable_sort(*in_flight_, {}, &AccessInFlight::issued_at);
  return *in_flight_;
}

const GlobalMemory::Accesses& GlobalMemory::in_flight(uint32_t sm) {
  const auto [entry, is_new] = in_flight_by_sm_.try_emplace(sm);
  if (!is_new) return entry->second;
  access_.sms[sm].list_accesses(entry->second);
  std::ranges::stable_sort(entry->second, {}, &AccessInFlight::issued_at);
  return entry->second;
}

void GlobalMemory::read(uint64_t address, std::span<uint8_t> bytes) {
  read_after(in_flight(), address, bytes);
}

void GlobalMemory::read_private(uint32_t sm, uint64_t address, std::span<uint8_t> bytes) {
  read_after(in_flight(sm), address, bytes);
}

void GlobalMemory::read_after(std::span<const AccessInFlight> earlier, uint64_t address,
                              std::span<uint8_t> bytes) const {
  const uint64_t skipped = address % ptx::kMaxAccessBytes;
  std::vector<uint8_t> whole(ptx::align_up(skipped + bytes.size(), ptx::kMaxAccessBytes));
  if (!access_.read(address - skipped, whole)) fail(address, bytes.size());
  for (const AccessInFlight& entry : earlier) {
    if (writes(entry)) perform(entry, address - skipped, whole);
  }
  std::copy_n(whole.begin() + skipped, bytes.size(), bytes.begin());
}

void GlobalMemory::write(uint64_t address, std::span<const uint8_t> bytes) {
  for (const AccessInFlight& entry : in_flight()) {
    if (writes(entry) && entry.access->request.access.kind == AccessKind::kAtomic &&
        touches(entry, entry.unperformed, address, bytes.size()))
      throw Error("An atomic is on its way to that memory. Step once, and assign again.");
  }
  // An assignment that fails must change nothing.
  std::vector<uint8_t> old(bytes.size());
  if (!access_.read(address, old) || !access_.write(address, bytes)) fail(address, bytes.size());
  for (const DebugAccess::Sm& sm : access_.sms) sm.patch(address, bytes);
}

ptx::LaneData GlobalMemory::result_of(const AccessInFlight& load, unsigned lane) {
  ptx::LaneData data = load.access->request.data[lane];
  if ((load.unperformed >> lane & 1) == 0) return data;
  const auto refuse = [] { throw Error("its value is on its way from memory"); };
  if (load.step->kind != ptx::StepKind::kAccess || writes(load)) refuse();
  const Accesses& all = in_flight();
  const auto own = std::ranges::find(all, load.access, &AccessInFlight::access);
  for_each_piece(*load.access, lane, [&](uint64_t start, unsigned at, unsigned count) {
    // A later store may have replaced what a cache is still bringing to the load.
    for (const AccessInFlight& later : std::span(own, all.end())) {
      if (writes(later) &&
          touches(later, later.access->request.lanes & ~later.unperformed, start, count))
        refuse();
    }
    read_after({all.begin(), own}, start, std::span(data).subspan(at, count));
  });
  return data;
}

}  // namespace heddle::debug
