#include "ptx_frontend/debug/names.h"

#include <cctype>
#include <filesystem>

#include "ptx_frontend/kernel.h"

namespace heddle::debug {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

int nesting_of(char c) {
  if (c == '(' || c == '<' || c == '{' || c == '[') return 1;
  return c == ')' || c == '>' || c == '}' || c == ']' ? -1 : 0;
}

// The last `wanted` outside brackets. The name of an operator may have brackets and blanks too.
size_t find_last_outside(std::string_view text, char wanted) {
  size_t found = kAbsent;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool starts_word = i == 0 || text[i - 1] == ' ' || text[i - 1] == ':';
    if (depth == 0 && starts_word && text.substr(i).starts_with("operator") &&
        i + 8 < text.size() && text[i + 8] != '_' &&
        std::isalnum(static_cast<unsigned char>(text[i + 8])) == 0 &&
        text.find(")::", i) == kAbsent) {
      break;
    }
    if (depth == 0 && text[i] == wanted && !text.substr(i).starts_with(" const::")) found = i;
    depth += nesting_of(text[i]);
  }
  return found;
}

size_t start_of_parameters(std::string_view signature) {
  int depth = 0;
  for (size_t i = signature.rfind(')') + 1; i-- > 0;) {
    if (signature[i] == ')') ++depth;
    if (signature[i] == '(' && --depth == 0) return i;
  }
  return signature.size();
}

// Those of the function itself, or with `all` those of its classes too.
std::string without_template_arguments(std::string_view name, bool all) {
  const size_t first = all ? 0 : name.size() - last_component(name).size();
  std::string plain(name.substr(0, first));
  int depth = 0;
  for (const char c : name.substr(first)) {
    if (c == '<' && !plain.ends_with("operator") && !plain.ends_with("operator<")) ++depth;
    if (depth == 0) plain += c;
    if (c == '>' && depth > 0) --depth;
  }
  return plain;
}

bool ends_in_path(std::string_view path, std::string_view tail) {
  while (tail.starts_with("../")) tail.remove_prefix(3);
  return path.ends_with(tail) && !tail.empty() &&
         (path.size() == tail.size() || path[path.size() - tail.size() - 1] == '/');
}

}  // namespace

std::string source_name(std::string_view symbol) {
  std::string name = ptx::demangled(std::string(symbol));
  for (size_t start = 0; (start = name.find("_INTERNAL_", start)) != kAbsent;) {
    const size_t end = name.find("::", start);
    if (end == kAbsent) break;
    const bool starts_word =
        start == 0 || std::string_view(" <(:").find(name[start - 1]) != kAbsent;
    if (starts_word) {
      name.erase(start, end + 2 - start);
    } else {
      ++start;
    }
  }
  return name;
}

std::string function_name(std::string_view symbol) {
  std::string name = source_name(symbol);
  if (!symbol.starts_with("_Z")) return name;
  name.resize(start_of_parameters(name));
  return name.substr(find_last_outside(name, ' ') + 1);
}

std::string without_blanks(std::string_view text) {
  std::string dense(text);
  std::erase_if(dense, [](unsigned char c) { return std::isspace(c) != 0; });
  return dense;
}

std::string_view last_component(std::string_view name) {
  return name.substr(find_last_outside(name, ':') + 1);
}

bool ends_in_name(std::string_view name, std::string_view wanted) {
  if (wanted.starts_with("::")) return name == wanted.substr(2);
  if (!name.ends_with(wanted)) return false;
  name.remove_suffix(wanted.size());
  return name.empty() || name.ends_with("::");
}

bool names_function(std::string_view wanted, std::string_view symbol) {
  std::string asked = without_blanks(wanted);
  if (asked.size() > 2 && asked.front() == '\'' && asked.back() == '\'')
    asked = asked.substr(1, asked.size() - 2);
  if (asked == symbol) return true;
  const std::string whole = without_blanks(source_name(symbol));
  if (asked == whole) return true;

  const size_t cut = start_of_parameters(asked);
  if (cut < asked.size() && !asked.ends_with("operator()")) {
    // The symbol of a C function says nothing of its parameters.
    const std::string parameters = asked.substr(cut) == "(void)" ? "()" : asked.substr(cut);
    if (symbol.starts_with("_Z") &&
        !whole.substr(start_of_parameters(whole)).starts_with(parameters))
      return false;
    asked.resize(cut);
  }
  const std::string name = without_blanks(function_name(symbol));
  return ends_in_name(name, asked) ||
         ends_in_name(without_template_arguments(name, false), asked) ||
         ends_in_name(without_template_arguments(name, true), asked);
}

bool names_file(std::string_view wanted, std::string_view path) {
  const std::string asked = std::filesystem::path(wanted).lexically_normal();
  const std::string known = std::filesystem::path(path).lexically_normal();
  if (!asked.starts_with('/')) return ends_in_path(known, asked);
  if (!known.starts_with('/')) return ends_in_path(asked, known);
  std::error_code ignored;
  return asked == known || std::filesystem::equivalent(asked, known, ignored);
}

}  // namespace heddle::debug
