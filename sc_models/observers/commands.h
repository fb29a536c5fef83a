#pragma once

#include <string>

#include "sc_models/machine/probes.h"

namespace heddle {

// Such as "load_module".
const char* name_of(const CommandEvent& command);
// The fields that tell one packet from another, as " key=value key=value".
std::string fields_of(const CommandEvent& command);

}  // namespace heddle
