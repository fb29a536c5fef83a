#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "sc_models/config/gpgpusim/option.h"

namespace heddle::gpgpusim {

// By GPGPU-Sim's names, such as "nbk" and "RCD". Times are in DRAM cycles.
using DramTiming = std::map<std::string, uint64_t>;

// Takes NAME=NUMBER pairs, or bare numbers in their fixed order. Throws ConfigError.
DramTiming parse_dram_timing(const Option& option);

}  // namespace heddle::gpgpusim
