#include "ptx_frontend/errors.h"

#include <fmt/core.h>

namespace heddle::ptx {

std::string located(std::string_view file, Position position, std::string_view text) {
  return fmt::format("{}:{}:{}: {}", file, position.line, position.column, text);
}

}  // namespace heddle::ptx
