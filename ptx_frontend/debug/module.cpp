#include "ptx_frontend/debug/module.h"

#include <mutex>

#include "ptx_frontend/debug/names.h"
#include "ptx_frontend/debug/types.h"

namespace heddle::debug {

using dwarf::At;
using dwarf::Tag;

const Module& Module::of(const ptx::SourceNames& names) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!names.debug_data) names.debug_data = std::make_shared<Module>(names);
  return *static_cast<const Module*>(names.debug_data.get());
}

Module::Module(const ptx::SourceNames& names)
    : source{names.ptx_file, std::string(names.ptx_text)}, damage(directives.damage) {
  if (!damage.empty()) return;
  try {
    dwarf::Tree read(directives);
    types = DwarfTypes(read);
    tree = std::move(read);
  } catch (const Error& error) {
    damage = error.what();
  }
  index();
}

void Module::index() {
  const auto add = [this](auto& table, uint32_t entry) {
    const std::string name = without_blanks(tree.qualified_name(entry));
    if (!name.empty()) table.emplace(last_component(name), Global{name, entry});
  };
  uint32_t function_end = 0;
  for (uint32_t entry = 0; entry < tree.entries.size(); ++entry) {
    const Tag tag = tree.entries[entry].tag;
    if (tag == Tag::kUnit) {
      // nvcc writes this tree only for -G. clang writes one for lines alone, too.
      is_from_clang = tree.text(entry, At::kProducer).find("clang") != std::string_view::npos;
      has_variables = has_variables || !is_from_clang;
    } else if (tag == Tag::kFunction) {
      function_end = std::max(function_end, tree.entries[entry].end);
      if (range_of(entry).begin != 0) functions_[range_of(entry).begin] = entry;
    } else if (tag == Tag::kEnumerator || (tag == Tag::kVariable && entry >= function_end)) {
      add(values, entry);
    } else if (types.at(entry) != nullptr) {
      has_variables = true;
      add(type_names, entry);
    }
  }
}

TextRange Module::range_between(std::string_view first_label, std::string_view last_label) const {
  const auto first = outline.labels.find(first_label);
  const auto last = outline.labels.find(last_label);
  if (first == outline.labels.end() || last == outline.labels.end()) return {};
  return {first->second, last->second};
}

TextRange Module::range_of(uint32_t entry) const {
  return range_between(tree.text(entry, At::kLowPc), tree.text(entry, At::kHighPc));
}

uint32_t Module::find_function(std::string_view symbol) const {
  const std::vector<Statement>& statements = outline.functions.at(symbol).statements;
  const auto found = functions_.lower_bound(statements.front().place);
  return found != functions_.end() && found->first < statements.back().place ? found->second
                                                                             : kNone;
}

}  // namespace heddle::debug
