#include "tools/debug/session/evaluator.h"

#include <algorithm>
#include <cctype>

namespace heddle::debug {
namespace {

bool is_space_at(const std::string& text, size_t at) {
  static const Words kSpaces = {"code",      "constant", "generic",        "global",  "local",
                                "parameter", "shared",   "managed_global", "register"};
  if (text[at] != '@' || !contains(kSpaces, text.substr(at + 1, name_end(text, at + 1) - at - 1)))
    return false;
  // In `values@local`, it is a count.
  const size_t next = text.find_first_not_of(' ', name_end(text, at + 1));
  return next != text.npos && (is_name_character(text[next]) || text[next] == '*');
}

// The ends of `a`, `a.b` and `a.b[i]`, the longest first.
std::vector<size_t> chain_ends(const std::string& text, size_t start) {
  std::vector<size_t> ends = {name_end(text, start)};
  for (;;) {
    size_t at = ends.front();
    if (text[at] == '[') {
      for (int depth = 0; at < text.size() && (depth += (text[at] == '[') - (text[at] == ']')) > 0;)
        ++at;
      if (at++ == text.size()) return ends;
    } else if (text[at] == '.') {
      at = name_end(text, at + 1);
    } else if (text.compare(at, 2, "->") == 0 || text.compare(at, 2, "::") == 0) {
      at = name_end(text, at + 2);
    } else {
      return ends;
    }
    ends.insert(ends.begin(), at);
  }
}

}  // namespace

std::optional<std::string> number_in(const std::string& text) {
  if (text == "true" || text == "false") return text == "true" ? "1" : "0";
  const size_t start = text.starts_with('(') ? text.find(") 0x") + 2 : 0;
  const std::string word = text.substr(start, text.find(' ', start) - start);
  const size_t digit = word.starts_with('-');
  if (digit >= word.size() || std::isdigit(static_cast<uint8_t>(word[digit])) == 0)
    return std::nullopt;
  return word;
}

bool has_address_space(const std::string& expression) {
  for (size_t at = 0; at < expression.size(); ++at) {
    if (is_space_at(expression, at)) return true;
  }
  return false;
}

bool has_effects(const std::string& expression) {
  for (size_t at = 1; at < expression.size(); ++at) {
    const bool compares = expression[at + 1] == '=' ||
                          contains("=!", expression.substr(at - 1, 1)) ||
                          (contains("<>", expression.substr(at - 1, 1)) &&
                           (at < 2 || expression[at - 2] != expression[at - 1]));
    if (expression[at] == '=' && !compares) return true;
  }
  return contains(expression, "++") || contains(expression, "--");
}

bool Evaluator::is_for_device(const std::string& expression, const Focus& focus) {
  if (focus.has_thread) return true;
  bool needs_device = has_address_space(expression) ||
                      (!session_.debuggee().has_gdb() && session_.device() != nullptr);
  for (size_t at = 0; at < expression.size(); at = std::max(at + 1, name_end(expression, at))) {
    if (expression[at] == '"') at = std::min(closing_quote(expression, at), expression.size() - 1);
    const std::string name = expression.substr(at, name_end(expression, at) - at);
    const bool is_member = at > 0 && (expression[at - 1] == '.' ||
                                      (at > 1 && expression.compare(at - 2, 2, "->") == 0));
    if (name.empty() || is_member) continue;
    // GDB has only the numbers among the device's values.
    if (const Value* const old = kept(name))
      needs_device = needs_device || old->is_aggregate || !number_in(old->text);
    if (session_.breakpoints().index().has_variable(name) &&
        !contains(console_text(session_.debuggee().ask(as_console_command("info address " + name))),
                  "variable")) {
      fail(
          "\"{}\" is a device variable, of which the host has only a stand-in. Move the focus to a "
          "device thread.",
          name);
    }
  }
  return needs_device;
}

bool Evaluator::may_retry(const Record& result) {
  const std::string& message = result["msg"].text;
  return session_.device() != nullptr &&
         (contains(message, "Cannot access memory") || contains(message, "Unable to read memory"));
}

bool Evaluator::is_in_device_memory(const std::string& expression) try {
  if (!may_retry(session_.debuggee().ask("-data-evaluate-expression " + c_quoted(expression))))
    return false;
  evaluate(expression, {});
  return true;
} catch (const Error&) {
  return false;
}

std::optional<std::string> Evaluator::host_literal(const std::string& expression) {
  Debuggee& debuggee = session_.debuggee();
  const Record value = debuggee.ask("-data-evaluate-expression " + c_quoted(expression));
  const std::optional<std::string> number = number_in(value["value"].text);
  if (!number) return std::nullopt;
  const std::string answer = console_text(debuggee.ask(as_console_command("ptype " + expression)));
  std::string type = stripped(answer.substr(answer.find('=') + 1));
  if (!type.ends_with('*') && !type.ends_with("* const") && !type.ends_with("* restrict"))
    return fmt::format("(({}){})", type, *number);
  // Without a thread, the core knows none of the program's own types.
  if (contains(type, "{")) type = "void *";
  return fmt::format("((@global {}){})", type.substr(0, type.rfind('*') + 1), *number);
}

std::string Evaluator::translate(const std::string& expression, const Focus& focus) {
  std::string result;
  for (size_t at = 0; at < expression.size();) {
    const char c = expression[at];
    size_t end = at + 1;
    std::optional<std::string> value;
    if (c == '"' || c == '\'') {
      end = std::min(closing_quote(expression, at), expression.size() - 1) + 1;
    } else if (is_space_at(expression, at) || c == '.') {
      end = name_end(expression, at + 1);
    } else if (expression.compare(at, 2, "->") == 0) {
      end = name_end(expression, at + 2);
    } else if (c == '$') {
      end = name_end(expression, at);
      value = dollar_value(expression.substr(at, end - at), focus);
    } else if (is_name_character(c)) {
      end = name_end(expression, at);
      if (!focus.has_thread && std::isdigit(static_cast<uint8_t>(c)) == 0) {
        for (const size_t chain : chain_ends(expression, at)) {
          if (!value && (value = host_literal(expression.substr(at, chain - at)))) end = chain;
        }
      }
    }
    result += value.value_or(expression.substr(at, end - at));
    at = end;
  }
  return result;
}

Value Evaluator::evaluate(const std::string& expression, const Focus& focus, char format) {
  if (const Value* const old = kept(stripped(expression)); old != nullptr && format == 0)
    return *old;
  if (const std::optional<Value> value = assign_variable(stripped(expression), focus))
    return *value;
  const std::string translated = translate(expression, focus);
  Value value = session_.stopped_device().evaluate(focus, translated, format);
  if (has_effects(expression)) session_.tell_window();
  return value;
}

std::string Evaluator::text_of(const std::string& expression, char format) {
  const Focus focus = session_.focus();
  if (!is_for_device(expression, focus)) {
    const Record result = session_.debuggee().ask(as_console_command(
        fmt::format("output{} {}", format != 0 ? std::string{'/', format} : "", expression)));
    if (!may_retry(result)) return stripped(console_text(checked(result)));
  }
  return evaluate(expression, focus, format).text;
}

}  // namespace heddle::debug
