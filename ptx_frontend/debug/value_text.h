#pragma once

#include "ptx_frontend/debug/datum.h"

namespace heddle::debug {

// As GDB prints it. What cannot be read says so in its place.
std::string value_text(const Access& access, const Datum& datum, char format);

}  // namespace heddle::debug
