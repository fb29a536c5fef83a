#pragma once

#include <vector>

#include "platforms/standalone/testbench.h"
#include "sc_models/config/toml_input.h"

namespace heddle::standalone {

// The position of the buffer that `node` names. Throws ConfigError.
size_t buffer_named(const toml::node& node, const std::vector<Buffer>& buffers);

// The `args` of one launch, checked against the kernel's parameters. Throws ConfigError.
std::vector<Argument> read_arguments(const toml::table& launch, const ptx::Kernel& kernel,
                                     const std::vector<Buffer>& buffers);

}  // namespace heddle::standalone
