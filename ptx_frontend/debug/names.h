// How the names of functions and files are shown and matched.
#pragma once

#include <string>
#include <string_view>

namespace heddle::debug {

// Demangled, and without the namespace that nvcc invents for static names.
std::string source_name(std::string_view symbol);
// Likewise, and without its result and its parameters.
std::string function_name(std::string_view symbol);

std::string without_blanks(std::string_view text);
// What follows the last "::" outside brackets.
std::string_view last_component(std::string_view name);
// The two are equal, but for scopes in front of `name`.
bool ends_in_name(std::string_view name, std::string_view wanted);

bool names_function(std::string_view wanted, std::string_view symbol);
bool names_file(std::string_view wanted, std::string_view path);

}  // namespace heddle::debug
