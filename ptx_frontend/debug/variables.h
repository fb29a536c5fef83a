// What names mean at each position of a kernel. Answers are kept, since conditions ask often.
#pragma once

#include "ptx_frontend/debug/location.h"
#include "ptx_frontend/debug/ptx_names.h"

namespace heddle::debug {

class Variables {
 public:
  // What one frame sees.
  struct View {
    uint32_t position = 0;
    const FunctionTable* function = nullptr;
    uint32_t instance = 0;
    std::vector<Variable> locals;  // The innermost first, so the arguments are last.
    std::unordered_map<std::string, std::optional<Variable>> outer_names;
    std::unordered_map<std::string, std::optional<Variable>> ptx_names;
  };

  static Variables& of(const Symbols& symbols);
  explicit Variables(const Symbols::Tables& tables) : tables_(tables) {}

  View& view(uint32_t position, size_t scope);
  // A global variable or an enumerator. These return null if there is none.
  const Variable* find_outer(View& view, const std::string& name);
  const Variable* find_in_ptx(View& view, const std::string& name);
  // `view` may be null.
  const DataType* find_type(const View* view, const std::string& name) const;

  PtxNames& ptx_names(const FunctionTable& function);

 private:
  using Globals = std::multimap<std::string, Module::Global, std::less<>>;
  struct Found {
    const Module* module = nullptr;
    uint32_t entry = 0;
  };

  void add_locals(View& view, uint32_t scope_entry);
  void add_from_origin(View& view, uint32_t origin);
  Found find_global(const View* view, const std::string& name, const Globals Module::*table) const;
  Variable describe(const FunctionTable& function, uint32_t position, uint32_t entry);
  Site locate(const FunctionTable& function, uint32_t position, const LocationParts& parts,
              uint64_t bytes);

  const Symbols::Tables& tables_;
  std::unordered_map<uint64_t, View> views_;
  std::map<const FunctionTable*, PtxNames> ptx_names_;
};

}  // namespace heddle::debug
