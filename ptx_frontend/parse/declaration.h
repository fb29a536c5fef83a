#pragma once

#include <vector>

#include "ptx_frontend/parse/ast.h"
#include "ptx_frontend/parse/lexer.h"

namespace heddle::ptx {

bool starts_declaration(const Token& token);

// Reads ".space .type a, b[4] = {...};".
std::vector<ast::Variable> parse_declaration(Lexer& lexer, ast::Linkage linkage);

// Reads a parenthesised list of parameters, if there is one.
std::vector<ast::Variable> parse_parameters(Lexer& lexer);

// Reads the "(...)" after .attribute, and returns whether it holds .managed.
bool parse_attributes(Lexer& lexer);

}  // namespace heddle::ptx
