#pragma once

#include <optional>
#include <vector>

#include "ptx_frontend/isa/translate.h"
#include "ptx_frontend/lower/passes.h"

namespace heddle::ptx {

// A function of the program. It is lowered when the first kernel needs it.
struct ProgramFunction {
  Translation translation;
  std::optional<FrameLayout> frame;
};

// Builds the kernel of that symbol from every function that it can reach. `functions` has an entry
// for each symbol. Throws Unsupported.
Kernel link_kernel(uint32_t symbol, const Symbols& symbols, std::vector<ProgramFunction>& functions,
                   const LoadOptions& options);

}  // namespace heddle::ptx
