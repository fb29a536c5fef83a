#include "sc_models/checks/places.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "ptx_frontend/library_header.h"
#include "sc_models/config/spelling.h"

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

bool Places::may_return(uint32_t position) const {
  if (is_users_[position] == 0) return true;
  for (size_t i = users_scope(position); i < symbols_.scopes(position).size(); ++i) {
    const auto [known, is_new] = returns_.try_emplace(symbols_.scopes(position)[i].id);
    if (is_new) known->second = may_return(position, i);
    if (known->second) return true;
  }
  return false;
}

bool Places::may_return(uint32_t position, size_t scope) const {
  const debug::Place place = symbols_.place(position, scope);
  const debug::Scope& wanted = symbols_.scopes(position)[scope];
  std::error_code error;
  if (place.file == place.ptx_file || !std::filesystem::is_regular_file(place.file, error))
    return true;
  uint32_t first = place.line;
  uint32_t last = place.line;
  for (uint32_t at = 0; at < is_users_.size(); ++at) {
    for (const debug::Scope& other : symbols_.scopes(at)) {
      if (other.id != wanted.id || other.file != wanted.file || other.line == 0) continue;
      first = std::min(first, other.line);
      last = std::max(last, other.line);
    }
  }
  std::ifstream source(place.file);
  std::string line;
  for (uint32_t number = 1; number <= last; ++number) {
    if (!std::getline(source, line)) return true;
    // In any letter case, for the sake of macros.
    line = number < first ? "" : lower_case(line.substr(0, line.find("//")));
    if (line.find("return") != line.npos || line.find("exit") != line.npos) return true;
  }
  return false;
}

}  // namespace heddle::checks
