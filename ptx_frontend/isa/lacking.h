// What the manual has and the table lacks, so that it is refused by name and not called wrong.
#pragma once

#include <string_view>
#include <vector>

namespace heddle::ptx {

bool is_lacking_opcode(std::string_view opcode);

// Those that Heddle lacks of an opcode that it has.
std::vector<std::string_view> lacking_modifiers(std::string_view opcode);

}  // namespace heddle::ptx
