#include "sc_models/checks/places.h"

#include <fmt/core.h>

#include "ptx_frontend/exec/fault_text.h"
#include "ptx_frontend/library_header.h"

namespace heddle::checks {

Places::Places(const ptx::Kernel& kernel)
    : kernel_(kernel), code_(*kernel.code), lines_(code_.steps.size()), is_users_(lines_.size()) {
  auto function = code_.functions.begin();
  for (uint32_t position = 0; position < lines_.size(); ++position) {
    if (function + 1 != code_.functions.end() && function[1].entry == position) ++function;
    const auto& files = function->names->source_files;
    const ptx::Origin& origin = code_.origins[position];
    for (const ptx::SourceLine& line : {origin.innermost, origin.outermost}) {
      if (line.line == 0 || !files.contains(line.file)) continue;
      lines_[position] = line;
      is_users_[position] = !ptx::is_library_header(files.at(line.file));
      if (is_users_[position]) break;
    }
    if (files.empty()) {
      is_users_[position] = true;
    } else if (lines_[position].line == 0 && position != function->entry) {
      // Code that the compiler has moved or merged goes with its neighbour.
      lines_[position] = lines_[position - 1];
      is_users_[position] = is_users_[position - 1];
    }
  }
}

uint32_t Places::find_caller(uint32_t position, const ptx::Warp::Frame* frame) const {
  for (; frame != nullptr && frame->caller != nullptr; frame = frame->caller) {
    const auto call = static_cast<uint32_t>(frame->call - code_.ops.data());
    if (is_users_[call]) return call;
  }
  return position;
}

std::string Places::text(uint32_t position) const {
  const ptx::SourceNames& names = *ptx::function_of(code_, code_.ops[position]).names;
  const ptx::SourceLine& line = lines_[position];
  if (line != code_.origins[position].innermost) {
    // A function of the user's may lie between the toolkit's and the kernel.
    if (!symbols_) symbols_.emplace(kernel_, 0);
    const std::vector<debug::Scope>& scopes = symbols_->scopes(position);
    for (size_t i = 0; i < scopes.size(); ++i) {
      if (scopes[i].is_library || scopes[i].line == 0) continue;
      return fmt::format("{}:{}", symbols_->place(position, i).file, scopes[i].line);
    }
  }
  if (line.line != 0) return fmt::format("{}:{}", names.source_files.at(line.file), line.line);
  return fmt::format("{}:{}", names.ptx_file, code_.origins[position].position.line);
}

}  // namespace heddle::checks
