#pragma once

#include <string_view>

namespace heddle::checks {

struct Selection {
  Selection() = default;
  // As --check takes it. Throws ConfigError.
  explicit Selection(std::string_view list);

  bool memory = false;
  bool race = false;
  bool init = false;
  bool sync = false;
};

}  // namespace heddle::checks
