// DWARF's descriptions of where variables are.
#pragma once

#include "ptx_frontend/debug/tables.h"

namespace heddle::debug {

// One description, or one part of it, in the names of the PTX.
struct LocationPart {
  enum Kind : uint8_t { kMissing, kRegister, kAtSymbol, kAtRegister, kConstant };

  Kind kind = kMissing;
  std::string name;
  uint64_t number = 0;  // An offset, or the constant.
  uint64_t bytes = 0;   // 0 for the whole variable.

  bool operator==(const LocationPart&) const = default;
};

using LocationParts = std::vector<LocationPart>;

// Both throw Error.
LocationParts read_location(const Module& module, const dwarf::Attribute& block);
// For a variable that moves: where it is just before the statement.
LocationParts follow_location_list(const FunctionTable& function, uint64_t list,
                                   uint32_t statement);

}  // namespace heddle::debug
