#include "sc_models/checks/places.h"

#include <fmt/core.h>

#include <algorithm>

#include "ptx_frontend/library_header.h"

namespace heddle::checks {

Places::Places(const ptx::Kernel& kernel)
    : code_(*kernel.code), symbols_(kernel, 0), is_users_(code_.steps.size()) {
  for (uint32_t position = 0; position < is_users_.size(); ++position)
    is_users_[position] = users_scope(position) < symbols_.scopes(position).size();
  const bool is_cubs_kernel =
      kernel.name.starts_with("_ZN3cub") || kernel.name.starts_with("_ZN6thrust");
  std::map<std::pair<uint32_t, uint32_t>, Author> known;  // By scope and file.
  for (uint32_t position = 0; position < is_users_.size(); ++position) {
    const std::vector<debug::Scope>& scopes = symbols_.scopes(position);
    const debug::Scope scope = scopes.empty() ? debug::Scope{} : scopes.front();
    const auto [author, is_new] = known.try_emplace({scope.id, scope.file});
    if (is_new) author->second = author_of(position, is_cubs_kernel);
    authors_.push_back(author->second);
  }
}

Places::Author Places::author_of(uint32_t position, bool is_cubs_kernel) const {
  const debug::Place place = symbols_.place(position, 0);
  if (is_cubs_kernel && place.file == place.ptx_file) return kCub;
  // With -G, some inlined code has a header's lines but no scope of its own.
  if (users_scope(position) == 0 && !ptx::is_library_header(place.file)) return kUser;
  const auto is_in = [&](const char* folder) { return place.file.find(folder) != place.file.npos; };
  return is_cubs_kernel || is_in("/cub/") || is_in("/thrust/") ? kCub : kLibrary;
}

size_t Places::users_scope(uint32_t position) const {
  const std::vector<debug::Scope>& scopes = symbols_.scopes(position);
  const auto is_library = [](const debug::Scope& scope) { return scope.is_library; };
  return std::find_if_not(scopes.begin(), scopes.end(), is_library) - scopes.begin();
}

uint32_t Places::find_caller(uint32_t position, const ptx::Warp::Frame* frame) const {
  for (; frame != nullptr && frame->caller != nullptr; frame = frame->caller) {
    const auto call = static_cast<uint32_t>(frame->call - code_.ops.data());
    if (is_users_[call] != 0) return call;
  }
  return position;
}

std::string Places::text(uint32_t position) const {
  const debug::Place place =
      symbols_.place(position, is_users_[position] != 0 ? users_scope(position) : 0);
  return fmt::format("{}:{}", place.file, place.line);
}

bool Places::may_return(uint32_t position, std::optional<uint32_t> branch) const {
  if (is_users_[position] == 0) return true;
  for (size_t i = users_scope(position); i < symbols_.scopes(position).size(); ++i) {
    const debug::Scope& scope = symbols_.scopes(position)[i];
    const auto [known, is_new] = functions_.try_emplace({scope.id, scope.line});
    Function& function = known->second;
    if (is_new) function = read_function(position, i);
    if (!function.returns) return true;
    const uint32_t reached = branch ? line_in(scope, *branch) : 0;
    for (const Return& early : *function.returns) {
      // A compiler may have merged its condition into a later branch.
      const bool has_own_branch = function.branches.lower_bound(early.condition) !=
                                  function.branches.upper_bound(early.line);
      if (early.line >= std::min(reached, scope.line) || !has_own_branch) return true;
    }
  }
  return false;
}

uint32_t Places::line_in(const debug::Scope& scope, uint32_t position) const {
  for (const debug::Scope& other : symbols_.scopes(position)) {
    if (other.id == scope.id && other.file == scope.file) return other.line;
  }
  return 0;
}

Places::Function Places::read_function(uint32_t position, size_t scope) const {
  const debug::Place place = symbols_.place(position, scope);
  Function function;
  if (place.file == place.ptx_file || place.line == 0) return function;
  uint32_t first = place.line;
  uint32_t last = place.line;
  for (uint32_t at = 0; at < is_users_.size(); ++at) {
    const uint32_t line = line_in(symbols_.scopes(position)[scope], at);
    if (line == 0) continue;
    first = std::min(first, line);
    last = std::max(last, line);
    if (code_.ops[at].flow == ptx::Flow::kBranch || code_.ops[at].flow == ptx::Flow::kExit)
      function.branches.insert(line);
  }
  function.returns = find_returns(place.file, first, last, place.line);
  return function;
}

}  // namespace heddle::checks
