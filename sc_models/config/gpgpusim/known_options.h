#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace heddle::gpgpusim {

enum class ValueKind : uint8_t {
  kFlag,  // 0 or 1, or nothing for 1.
  kInteger,
  kList,  // Decimal numbers between commas or colons.
  kText,
};

struct KnownOption {
  std::string_view name;
  ValueKind kind;
  // The value that asks for what Heddle does anyway.
  std::optional<int64_t> native = std::nullopt;
};

std::span<const KnownOption> known_options();

// Null for an unknown name.
const KnownOption* find_option(std::string_view name);

}  // namespace heddle::gpgpusim
