// Turns a testbench's numbers, patterns and data files into bytes. All of it throws ConfigError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platforms/standalone/element.h"
#include "sc_models/config/toml_input.h"

namespace heddle::standalone {

constexpr uint64_t kMaxBufferBytes = uint64_t{4} << 30;

const ElementType& element_type_named(std::string_view name, const toml::node& where);

// An integer may be a string, because TOML's own stop at 2^63 - 1.
Number number_of(const toml::node& node, std::string_view what);
uint64_t bits_of(const toml::node& node, const ElementType& type);

// A file that the testbench names, relative to the testbench's own folder.
std::string path_of(const toml::node& node, std::string_view what);
std::string read_file_at(const toml::node& node, const std::string& path, size_t limit);

// `others`, and the keys that read_elements understands.
std::vector<std::string> with_data_keys(std::vector<std::string> others);

// The elements that `table` gives by values, fill, pattern, random or file; empty if by none.
// Values and files have a count of their own, which `count` must then equal.
std::string read_elements(const toml::table& table, const ElementType& type,
                          std::optional<uint64_t> count);

}  // namespace heddle::standalone
