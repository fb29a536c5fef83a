#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace heddle::ptx {

// Each function's registers per thread. Empty for a relocatable cubin, whose counts leave out the
// functions that it calls. Throws BinaryError.
std::map<std::string, uint32_t> cubin_register_counts(std::string_view cubin);

}  // namespace heddle::ptx
