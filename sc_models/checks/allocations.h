// What global memory holds, from the driver's notes and from malloc() in kernels.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sc_models/checks/written_bytes.h"
#include "sc_models/machine/allocation_event.h"

namespace heddle::checks {

struct Allocation {
  uint64_t address = 0;
  uint64_t bytes = 0;
  uint32_t kind = HEDDLE_NOTE_DEVICE;
  const std::string* made = nullptr;   // Where a kernel called malloc(), as in "at a.cu:3".
  const std::string* freed = nullptr;  // Null while it lives.
  bool is_exported = false;            // Others write it unseen.
  WrittenBytes written;

  bool holds(uint64_t at) const { return at - address < bytes; }
};

class Allocations {
 public:
  using Map = std::map<uint64_t, Allocation>;

  // `now` says when that is, as in "after launch 3".
  void apply(const AllocationEvent& note, const std::string& now);
  // Follows the bytes that a finished packet has written.
  void apply(uint32_t opcode, std::span<const uint8_t> packet);
  void clear();

  // From then on only the blocks in it count.
  void open_heap(uint64_t address, uint64_t bytes);
  void add_block(uint64_t address, uint64_t bytes, const std::string& place);
  void free(Allocation& allocation, const std::string& when);

  // Live or freed. It lasts until version() changes.
  Allocation* find(uint64_t address);
  // A module is loaded when it is first used, and its variables may take freed memory. A pointer
  // there from the host is a stale one, unless the host has asked where a variable is.
  Allocation* find_displaced(uint64_t address);
  const Allocation* nearest(uint64_t address) const;
  uint64_t version() const { return version_; }
  // A driver of somebody's own may write no notes. Then any mapped address is taken to be good.
  bool are_known() const { return are_known_; }
  const Map& all() const { return all_; }

 private:
  std::pair<Map::iterator, Map::iterator> overlapping(uint64_t address, uint64_t bytes);
  void erase(uint64_t address, uint64_t bytes);
  Allocation& add(uint64_t address, uint64_t bytes, uint32_t kind);
  void export_range(uint64_t address, uint64_t bytes);
  void follow(const heddle_copy_packet& copy);

  Map all_;
  Map displaced_;
  Allocation* latest_ = nullptr;
  std::set<std::pair<uint64_t, uint64_t>> exported_;
  std::set<std::string> phrases_;
  uint64_t version_ = 1;
  bool are_known_ = false;
};

}  // namespace heddle::checks
