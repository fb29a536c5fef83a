#pragma once

#include "ptx_frontend/parse/lexer.h"

namespace heddle::ptx {

bool starts_expression(const Token& token);

// Parses and evaluates a constant expression.
Literal parse_expression(Lexer& lexer);
// The same, for one whose first operand has been read.
Literal continue_expression(Lexer& lexer, Literal first);
// Applies a unary operator that has been read to the operand that follows.
Literal parse_unary_operand(Lexer& lexer, const Token& operation);

uint64_t parse_integer(Lexer& lexer);

// The "+ 4" or "- 2 * 8" after a name; 0 if there is none.
int64_t parse_offset(Lexer& lexer);

// One integer with no operators, for lists that have no separators. It must fit 32 bits.
uint32_t parse_count(Lexer& lexer, std::string_view what);

}  // namespace heddle::ptx
