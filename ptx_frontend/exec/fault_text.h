// The words in a fault's message.
#pragma once

#include <string>

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {

std::string_view name_of(FaultKind kind);
std::string describe(const Kernel& kernel);
std::string describe_thread(const Context& context, unsigned lane);
const FunctionCode& function_of(const Code& code, const Op& op);
// "source.cu:12", or the PTX line if there is no line table.
std::string describe_place(const Code& code, const FunctionCode& function, const Op& op);

}  // namespace heddle::ptx
