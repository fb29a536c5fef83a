#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ptx_frontend/debug/symbols.h"
#include "ptx_frontend/exec/warp.h"

namespace heddle::checks {

// The lines that findings name: the user's own, even where the code is from a toolkit's header.
class Places {
 public:
  explicit Places(const ptx::Kernel& kernel);

  // That of the op, or of the call that led to it from the user's code.
  uint32_t users_position(uint32_t position, const ptx::Warp::Frame* frame) const {
    return is_users_[position] ? position : find_caller(position, frame);
  }
  // "source.cu:12", or the PTX line if there is no line table.
  std::string text(uint32_t position) const;

 private:
  uint32_t find_caller(uint32_t position, const ptx::Warp::Frame* frame) const;

  const ptx::Kernel& kernel_;
  const ptx::Code& code_;
  std::vector<ptx::SourceLine> lines_;
  std::vector<uint8_t> is_users_;
  mutable std::optional<debug::Symbols> symbols_;  // Read only if a finding needs them.
};

}  // namespace heddle::checks
