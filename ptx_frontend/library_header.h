#pragma once

#include <string_view>

namespace heddle::ptx {

// Wherever the toolkit lies, nvcc names its headers from its own folder.
inline bool is_library_header(std::string_view path) {
  return path.starts_with("/usr/include/") || path.starts_with("/usr/local/cuda") ||
         path.find("/bin/../") != std::string_view::npos;
}

}  // namespace heddle::ptx
