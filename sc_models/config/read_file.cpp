#include "sc_models/config/read_file.h"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "heddle/gpu_config.h"
#include "sc_models/config/quantity.h"

namespace heddle {

std::string read_file(const std::string& path, size_t limit) {
  const auto check_size = [&](size_t size) {
    if (size <= limit) return;
    throw ConfigError(fmt::format("{} is larger than the limit of {}", path,
                                  format_quantity(limit, Dimension::kSize)));
  };
  std::string bytes;
  std::error_code has_no_size;
  if (const size_t size = std::filesystem::file_size(path, has_no_size); !has_no_size) {
    check_size(size);
    bytes.reserve(size);
  }
  std::ifstream file(path, std::ios::binary);
  std::array<char, 16384> chunk;
  while (file) {
    file.read(chunk.data(), chunk.size());
    check_size(bytes.size() + file.gcount());
    bytes.append(chunk.data(), file.gcount());
  }
  if (!file.eof()) throw ConfigError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  return bytes;
}

}  // namespace heddle
