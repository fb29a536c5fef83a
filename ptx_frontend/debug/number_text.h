// Numbers and characters as GDB prints them.
#pragma once

#include "ptx_frontend/debug/datum.h"

namespace heddle::debug {

// The scalar has been loaded. `format` is a letter of `print/F`, or 0.
std::string number_text(const Datum& scalar, char format);
// As it is written between those quotes.
std::string escaped(uint8_t character, char quote);

}  // namespace heddle::debug
