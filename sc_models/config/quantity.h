#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle {

enum class Dimension : uint8_t { kCount, kCycles, kSize, kFrequency, kBandwidth };

// Reads "96 KiB" or "1.38GHz" exactly, as bytes, hertz and so on. Throws ConfigError, whose message
// has no place in it yet.
uint64_t parse_quantity(std::string_view text, Dimension dimension);

// Text that parse_quantity reads back as the same value.
std::string format_quantity(uint64_t value, Dimension dimension);

}  // namespace heddle
