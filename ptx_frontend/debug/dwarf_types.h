#pragma once

#include <deque>

#include "ptx_frontend/debug/data_type.h"
#include "ptx_frontend/debug/dwarf.h"

namespace heddle::debug {

// The types of one module. None contains itself, and none is nested deeply.
class DwarfTypes {
 public:
  DwarfTypes() = default;
  // Throws Error.
  explicit DwarfTypes(const dwarf::Tree& tree);

  // The type that the entry is, or null.
  const DataType* at(uint32_t entry) const;
  // The type that it has. Without one, void.
  const DataType& of(const dwarf::Tree& tree, uint32_t entry) const;

 private:
  void read(const dwarf::Tree& tree, uint32_t entry, DataType& type);
  void read_array(const dwarf::Tree& tree, uint32_t entry, DataType& type);
  void read_members(const dwarf::Tree& tree, uint32_t entry, DataType& type) const;
  void measure();

  std::deque<DataType> types_;
  std::unordered_map<uint32_t, DataType*> by_entry_;
};

}  // namespace heddle::debug
