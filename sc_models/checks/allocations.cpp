#include "sc_models/checks/allocations.h"

#include <algorithm>
#include <cstring>

namespace heddle::checks {
namespace {

// One that is too short writes nothing.
template <class Packet>
Packet read_packet(std::span<const uint8_t> bytes) {
  Packet packet{};
  if (bytes.size() >= sizeof packet) std::memcpy(&packet, bytes.data(), sizeof packet);
  return packet;
}

void give_up_on_contents(Allocation& allocation) {
  allocation.is_exported = true;
  allocation.written.set(0, allocation.bytes);
}

}  // namespace

auto Allocations::overlapping(uint64_t address, uint64_t bytes)
    -> std::pair<Map::iterator, Map::iterator> {
  auto first = all_.lower_bound(address);
  if (first != all_.begin() && std::prev(first)->second.holds(address)) --first;
  return {first, all_.lower_bound(address + std::clamp<uint64_t>(bytes, 1, ~address | 1))};
}

void Allocations::erase(uint64_t address, uint64_t bytes) {
  const auto [first, end] = overlapping(address, bytes);
  all_.erase(first, end);
  latest_ = nullptr;
  ++version_;
}

Allocation& Allocations::add(uint64_t address, uint64_t bytes, uint32_t kind) {
  for (auto [each, end] = overlapping(address, bytes); each != end; ++each) {
    if (kind == HEDDLE_NOTE_BORROWED && each->second.freed != nullptr)
      displaced_[each->first] = std::move(each->second);
  }
  erase(address, bytes);
  Allocation& added = all_[address] = {address, bytes, kind};
  added.written = WrittenBytes(bytes);
  const auto covers = [&](const auto& range) { return address - range.first < range.second; };
  if (kind != HEDDLE_NOTE_DEVICE || std::any_of(exported_.begin(), exported_.end(), covers))
    give_up_on_contents(added);
  return added;
}

void Allocations::export_range(uint64_t address, uint64_t bytes) {
  if (!exported_.emplace(address, bytes).second) return;
  for (auto [each, end] = overlapping(address, bytes); each != end; ++each)
    give_up_on_contents(each->second);
}

void Allocations::apply(const AllocationEvent& note, const std::string& now) {
  if (note.kind == HEDDLE_NOTE_EXPORTED) return export_range(note.address, note.bytes);
  if (note.kind > HEDDLE_NOTE_EXPORTED || note.address + note.bytes <= note.address) return;
  are_known_ = true;
  if (note.kind == HEDDLE_NOTE_UNUSED) return erase(note.address, note.bytes);
  if (note.kind != HEDDLE_NOTE_FREED) return void(add(note.address, note.bytes, note.kind));
  for (auto [each, end] = overlapping(note.address, note.bytes); each != end; ++each) {
    if (each->second.freed == nullptr) free(each->second, now);
  }
}

void Allocations::clear() {
  erase(0, UINT64_MAX);
  exported_.clear();
  displaced_.clear();
}

void Allocations::open_heap(uint64_t address, uint64_t bytes) {
  // No block starts there, since each has a header.
  if (find(address) != nullptr) erase(address, bytes);
}

void Allocations::add_block(uint64_t address, uint64_t bytes, const std::string& place) {
  add(address, bytes, HEDDLE_NOTE_DEVICE).made = &*phrases_.insert(place).first;
}

void Allocations::free(Allocation& allocation, const std::string& when) {
  allocation.freed = &*phrases_.insert(when).first;
  allocation.written = {};
  ++version_;
}

Allocation* Allocations::find(uint64_t address) {
  if (latest_ != nullptr && latest_->holds(address)) return latest_;
  const auto above = all_.upper_bound(address);
  if (above == all_.begin()) return nullptr;
  Allocation& below = std::prev(above)->second;
  return below.holds(address) || below.address == address ? latest_ = &below : nullptr;
}

Allocation* Allocations::find_displaced(uint64_t address) {
  const auto found = displaced_.find(address);
  return found == displaced_.end() ? nullptr : &found->second;
}

const Allocation* Allocations::nearest(uint64_t address) const {
  const auto above = all_.upper_bound(address);
  if (above == all_.begin()) return above == all_.end() ? nullptr : &above->second;
  const Allocation& below = std::prev(above)->second;
  const bool is_nearer =
      above == all_.end() || address - below.address < below.bytes + (above->first - address);
  return is_nearer ? &below : &above->second;
}

void Allocations::apply(uint32_t opcode, std::span<const uint8_t> packet) {
  if (opcode == HEDDLE_OP_FIND_VARIABLE) return displaced_.clear();
  if (opcode == HEDDLE_OP_COPY) return follow(read_packet<heddle_copy_packet>(packet));
  // The others write as a copy does whose source lies in no allocation.
  if (opcode == HEDDLE_OP_FILL) {
    const auto fill = read_packet<heddle_fill_packet>(packet);
    follow({{}, fill.destination, 0, fill.row_bytes, fill.rows, fill.pitch});
  } else if (opcode == HEDDLE_OP_FENCE) {
    const auto fence = read_packet<heddle_fence_packet>(packet);
    follow({{}, fence.address, 0, sizeof(heddle_fence_record), 1});
  }
}

void Allocations::follow(const heddle_copy_packet& copy) {
  Allocation* const to = find(copy.destination);
  if (to == nullptr || to->is_exported || to->freed != nullptr) return;
  if (copy.destination_tiling != 0) return to->written.set(0, to->bytes);
  const Allocation* const from = copy.source_tiling == 0 ? find(copy.source) : nullptr;
  for (uint64_t row = 0; row < std::min(copy.rows, to->bytes); ++row) {
    const uint64_t offset = copy.destination - to->address + row * copy.destination_pitch;
    if (offset >= to->bytes) break;
    if (from == nullptr) {
      to->written.set(offset, copy.row_bytes);
    } else {
      to->written.copy(offset, from->written, copy.source - from->address + row * copy.source_pitch,
                       copy.row_bytes);
    }
  }
}

}  // namespace heddle::checks
