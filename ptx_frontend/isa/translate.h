#pragma once

#include <string>

#include "ptx_frontend/kernel.h"
#include "ptx_frontend/link/symbols.h"
#include "ptx_frontend/lower/ir.h"

namespace heddle::ptx {

struct Translation {
  ir::Function function;
  std::vector<Parameter> kernel_parameters;
  std::string refusal;  // If not empty, why the function cannot run.
};

// Checks and decodes the body of one defined function. Throws PtxError.
Translation translate(Symbols& symbols, uint32_t function, std::shared_ptr<const SourceNames> names,
                      const LoadOptions& options);

}  // namespace heddle::ptx
