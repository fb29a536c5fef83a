#pragma once

#include <string_view>
#include <vector>

namespace heddle {

struct PresetFile {
  std::string_view name;
  std::string_view text;
};

// The files of configs/, built into the library.
std::vector<PresetFile> preset_files();

}  // namespace heddle
