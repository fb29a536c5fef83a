#include "ptx_frontend/isa/scopes.h"

#include <algorithm>

namespace heddle::ptx {

bool Scopes::bind(std::string_view name, const Binding& binding) {
  Scope& scope = scopes_.back();
  if (binding.declaration != nullptr && binding.declaration->count) {
    const Scope alone = {.numbered = {{name, binding}}};
    const auto clashes = [&alone](const auto& single) {
      return find_in(alone, single.first).has_value();
    };
    return std::none_of(scope.single.begin(), scope.single.end(), clashes) &&
           scope.numbered.emplace(name, binding).second;
  }
  return !find_in(scope, name) && scope.single.emplace(name, binding).second;
}

std::optional<Binding> Scopes::find(std::string_view name) const {
  if (name.empty()) return std::nullopt;
  for (size_t depth = scopes_.size(); depth-- > 0;) {
    if (const auto binding = find_in(scopes_[depth], name)) return binding;
  }
  return std::nullopt;
}

std::optional<Binding> Scopes::find_in(const Scope& scope, std::string_view name) {
  if (const auto found = scope.single.find(name); found != scope.single.end()) return found->second;

  // The prefix may end in digits too, so each split is tried.
  uint64_t number = 0;
  uint64_t place = 1;
  for (size_t split = name.size() - 1; split > 0 && place <= UINT32_MAX; --split, place *= 10) {
    if (name[split] < '0' || name[split] > '9') break;
    number += (name[split] - '0') * place;
    const auto found = scope.numbered.find(name.substr(0, split));
    if (found == scope.numbered.end() || number >= *found->second.declaration->count) continue;
    if (name[split] == '0' && place > 1) continue;
    Binding binding = found->second;
    binding.index += number * register_count(*binding.declaration);
    return binding;
  }
  return std::nullopt;
}

}  // namespace heddle::ptx
