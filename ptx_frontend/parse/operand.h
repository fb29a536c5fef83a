#pragma once

#include "ptx_frontend/parse/ast.h"
#include "ptx_frontend/parse/lexer.h"

namespace heddle::ptx {

// In a call, parentheses enclose a list; elsewhere they belong to a constant expression.
ast::Operand parse_operand(Lexer& lexer, bool in_call);

}  // namespace heddle::ptx
