#pragma once

#include "ptx_frontend/isa/decoder.h"

namespace heddle::ptx {

bool is_special_register(std::string_view name);

// Nothing if the name is not that of a special register.
std::optional<Value> read_special_register(Decoder& decoder, const ast::Operand& operand,
                                           Type type);

}  // namespace heddle::ptx
