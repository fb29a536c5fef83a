#pragma once

#include "ptx_frontend/parse/ast.h"
#include "ptx_frontend/source.h"

namespace heddle::ptx {

// The module refers to the source's text. Throws PtxError, or Unsupported.
ast::Module parse(const Source& source);

}  // namespace heddle::ptx
