#pragma once

#include <string>

namespace heddle::ptx {

// The text of one PTX module, and what messages call it.
struct Source {
  std::string name;
  std::string text;
};

}  // namespace heddle::ptx
