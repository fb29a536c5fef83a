// An op with no address keeps settings of its own in the place of its offset.
#pragma once

#include <bit>

#include "ptx_frontend/exec/op.h"

namespace heddle::ptx {

template <class Settings>
void set_settings(Action& action, const Settings& settings) {
  action.offset = std::bit_cast<int64_t>(settings);
}

template <class Settings>
Settings settings_of(const Action& action) {
  return std::bit_cast<Settings>(action.offset);
}

}  // namespace heddle::ptx
