#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sc_models/config/gpgpusim/known_options.h"

namespace heddle::gpgpusim {

// One option as a file gives it. Whatever fails here throws ConfigError with the option's place.
struct Option {
  const KnownOption* known;
  std::string value;
  std::string place;  // "file:line"

  std::string_view name() const { return known->name; }
  [[noreturn]] void refuse(std::string_view cause) const;

  // `text` is the value, or a part of it. It may be decimal, 0x and hex, or 0 and octal.
  int64_t integer(std::string_view text) const;
  // Like `integer`, but from `min` to what 32 bits hold.
  uint64_t natural(std::string_view text, uint64_t min = 0) const;
  // Like `natural`, but always decimal, as the fields of GPGPU-Sim's lists are.
  uint64_t decimal(std::string_view text, uint64_t min = 0) const;

  // The value as a list of `fewest` to `most` decimal numbers.
  std::vector<uint64_t> list(size_t fewest, size_t most, uint64_t min = 0) const;
};

}  // namespace heddle::gpgpusim
