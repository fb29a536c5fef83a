// What a module's .loc and .section directives say.
#pragma once

#include <string>

#include "ptx_frontend/debug/outline.h"

namespace heddle::debug {

struct Loc {
  TextPlace place = 0;
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t caller = kNone;    // For inlined code: an earlier Loc of the same function,
  std::string_view function;  // and the mangled name of what was inlined.
};

struct Section {
  std::string bytes;
  // Where the address of a label or a variable is to be added to the bytes.
  std::unordered_map<uint64_t, std::string_view> symbols;
};

struct Directives {
  // The source must be valid PTX, and must outlive this.
  explicit Directives(const ptx::Source& source);

  // Empty if there is none.
  const Section& section(std::string_view name) const;

  std::vector<Loc> locs;
  std::map<std::string_view, Section> sections;  // By names such as "debug_info".
  std::string damage;                            // Why a section could not be read.
};

}  // namespace heddle::debug
