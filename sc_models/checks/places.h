#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ptx_frontend/debug/symbols.h"
#include "ptx_frontend/exec/warp.h"
#include "sc_models/checks/returns.h"

namespace heddle::checks {

// The lines that findings name: the user's own, even where the code is from a toolkit's header.
class Places {
 public:
  explicit Places(const ptx::Kernel& kernel);

  // That of the op, or of the call that led to it from the user's code.
  uint32_t users_position(uint32_t position, const ptx::Warp::Frame* frame) const {
    return is_users_[position] != 0 ? position : find_caller(position, frame);
  }
  // "source.cu:12", or the PTX line if there is no line table.
  std::string text(uint32_t position) const;
  bool is_library(uint32_t position) const { return authors_[position] != kUser; }
  // Or Thrust's.
  bool is_cubs(uint32_t position) const { return authors_[position] == kCub; }
  // Whether a thread may have returned ahead of the barrier at `position`, which is so wherever
  // the source is not at hand. `branch` is one that the thread has come to, if any is known.
  bool may_return(uint32_t position, std::optional<uint32_t> branch) const;

 private:
  enum Author : uint8_t { kUser, kLibrary, kCub };

  struct Function {
    std::optional<std::vector<Return>> returns;
    std::set<uint32_t> branches;  // Their lines.
  };

  Author author_of(uint32_t position, bool is_cubs_kernel) const;
  // The innermost, or the count of scopes if all are a library's.
  size_t users_scope(uint32_t position) const;
  // 0 if the position is not in that function.
  uint32_t line_in(const debug::Scope& scope, uint32_t position) const;
  Function read_function(uint32_t position, size_t scope) const;
  uint32_t find_caller(uint32_t position, const ptx::Warp::Frame* frame) const;

  const ptx::Code& code_;
  const debug::Symbols symbols_;
  std::vector<uint8_t> is_users_;
  std::vector<Author> authors_;
  mutable std::map<std::pair<uint32_t, uint32_t>, Function> functions_;  // By scope and line.
};

}  // namespace heddle::checks
