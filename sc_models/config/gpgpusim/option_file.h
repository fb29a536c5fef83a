#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sc_models/config/gpgpusim/option.h"

namespace heddle::gpgpusim {

// Whether a file is in GPGPU-Sim's format rather than TOML.
bool is_option_file(const std::string& path, std::string_view text);

// The options of the file at `path`, whose bytes are `text`, and of the files that it includes.
// Each comes once, where it first occurred, with its last value. All the files together may have
// `max_bytes`. Throws ConfigError.
std::vector<Option> read_options(const std::string& path, std::string_view text, size_t max_bytes);

}  // namespace heddle::gpgpusim
