// All that one module's text tells a debugger. It is read once, when first wanted.
#pragma once

#include <memory>

#include "ptx_frontend/debug/dwarf_types.h"
#include "ptx_frontend/exec/op.h"

namespace heddle::debug {

// A stretch of the PTX, without its end.
struct TextRange {
  TextPlace begin = 0;
  TextPlace end = 0;

  bool contains(TextPlace place) const { return place >= begin && place < end; }
};

class Module {
 public:
  // A variable, an enumerator or a type that belongs to no function. Names have no blanks.
  struct Global {
    std::string name;
    uint32_t entry = 0;
  };

  // It lives as long as `names`.
  static const Module& of(const ptx::SourceNames& names);
  explicit Module(const ptx::SourceNames& names);

  TextRange range_between(std::string_view first_label, std::string_view last_label) const;
  TextRange range_of(uint32_t entry) const;
  // Its entry in the tree, or kNone.
  uint32_t find_function(std::string_view symbol) const;

  const ptx::Source source;
  const Outline outline{source};
  const Directives directives{source};
  dwarf::Tree tree;
  DwarfTypes types;
  // By the last component of the name.
  std::multimap<std::string, Global, std::less<>> values;
  std::multimap<std::string, Global, std::less<>> type_names;
  bool has_variables = false;
  bool is_from_clang = false;
  std::string damage;

 private:
  void index();

  std::map<TextPlace, uint32_t> functions_;  // By where they start.
};

}  // namespace heddle::debug
