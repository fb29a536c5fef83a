#include "tools/debug/session/evaluator.h"

#include <algorithm>
#include <cctype>

namespace heddle::debug {
namespace {

size_t name_end(const std::string& text, size_t start) {
  while (start < text.size() && (is_name_character(text[start]) || text[start] == '$')) ++start;
  return start;
}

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

// The number that a value's text starts with, as in "65 'A'".
std::optional<std::string> number_in(const std::string& text) {
  if (text == "true" || text == "false") return text == "true" ? "1" : "0";
  const size_t start = text.starts_with('(') ? text.find(") 0x") + 2 : 0;
  const std::string word = text.substr(start, text.find(' ', start) - start);
  const size_t digit = word.starts_with('-');
  if (digit >= word.size() || std::isdigit(static_cast<uint8_t>(word[digit])) == 0)
    return std::nullopt;
  return word;
}

// What keeps the value after the thread has moved on, where that can be had.
std::string as_expression(const Value& value) {
  const std::optional<std::string> number = number_in(value.text);
  if (value.is_aggregate || !number) return fmt::format("({})", value.expression);
  return fmt::format("(({}){})", value.type, *number);
}

// The `$name` that is assigned to, if that is what the expression does.
std::string assigned_variable(const std::string& expression) {
  const size_t end = name_end(expression, 0);
  const size_t sign = expression.find_first_not_of(' ', end);
  const bool assigns = expression.starts_with('$') && sign != expression.npos &&
                       expression[sign] == '=' && expression[sign + 1] != '=';
  return assigns ? expression.substr(0, end) : "";
}

bool is_register(Device& device, const Focus& focus, const std::string& name) try {
  device.evaluate(focus, name, 0);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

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
  // GDB's history has only the device's numbers.
  for (size_t at = 0; (at = expression.find('$', at)) != expression.npos;
       at = name_end(expression, at)) {
    const auto old = history_.find(
        history_number(expression.substr(at, name_end(expression, at) - at)).value_or(0));
    if (old != history_.end() && (old->second.is_aggregate || !number_in(old->second.text)))
      return true;
  }
  return focus.has_thread || has_address_space(expression) ||
         (!session_.debuggee().has_gdb() && session_.device() != nullptr);
}

bool Evaluator::may_retry(const Record& result) {
  const std::string& message = result["msg"].text;
  return session_.device() != nullptr &&
         (contains(message, "Cannot access memory") || contains(message, "Unable to read memory"));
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

std::optional<uint64_t> Evaluator::history_number(const std::string& name) const {
  if (!name.starts_with('$') || name_end(name, 0) != name.size()) return std::nullopt;
  if (name.starts_with("$$")) return last_number_ - as_number(name.substr(2)).value_or(1);
  return name == "$" ? last_number_ : as_number(name.substr(1));
}

std::optional<std::string> Evaluator::dollar_value(const std::string& name, const Focus& focus) {
  const std::optional<uint64_t> number = history_number(name);
  if (number && history_.contains(*number)) {
    // Only numbers are kept. Anything else is read again, so it must not have changed.
    const Value& old = history_[*number];
    if ((old.is_aggregate || !number_in(old.text)) &&
        (has_effects(old.expression) ||
         session_.stopped_device().evaluate(focus, old.expression, 0).text != old.text)) {
      fail("The value of ${} is no longer there to compute with.", *number);
    }
    return as_expression(old);
  }
  if (number) {
    if (auto literal = host_literal(fmt::format("${}", *number))) return literal;
    fail("History has no value ${} that the device can use.", *number);
  }
  if (!variables_.contains(name)) return std::nullopt;
  return variables_[name].empty() ? host_literal(name) : variables_[name];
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

std::optional<Value> Evaluator::assign_variable(const std::string& expression, const Focus& focus) {
  const std::string name = assigned_variable(expression);
  if (name.empty() || name == "$pc") return std::nullopt;
  if (!variables_.contains(name) && is_register(session_.stopped_device(), focus, name))
    return std::nullopt;
  const Value value = evaluate(expression.substr(expression.find('=') + 1), focus);
  variables_[name] = as_expression(value);
  if (const auto number = number_in(value.text))
    session_.debuggee().ask_aside(
        as_console_command(fmt::format("set var {} = {}", name, *number)));
  return value;
}

Value Evaluator::evaluate(const std::string& expression, const Focus& focus, char format) {
  if (const auto number = history_number(expression);
      number && history_.contains(*number) && format == 0)
    return history_[*number];
  if (const std::optional<Value> value = assign_variable(expression, focus)) return *value;
  const std::string translated = translate(expression, focus);
  Device& device = session_.stopped_device();
  try {
    Value value = device.evaluate(focus, translated, format);
    if (has_effects(expression)) session_.tell_window();
    return value;
  } catch (const Error& error) {
    // Without -G the name may well be the kernel's, and the host's namesake a wrong answer.
    if (!focus.has_thread || !contains(error.what(), "No symbol") ||
        !device.stack(focus.thread).at(focus.frame).has_variables) {
      throw;
    }
    const Record host =
        session_.debuggee().ask("-data-evaluate-expression " + c_quoted(expression));
    if (host.name != "done" || format != 0) throw;
    return {.expression = expression, .text = host["value"].text};
  }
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

uint64_t Evaluator::remember(const Value& value) {
  const std::string stand_in =
      (value.is_aggregate ? std::nullopt : number_in(value.text)).value_or("$_heddle_void");
  const std::string answer =
      console_text(session_.debuggee().ask_aside(as_console_command("print " + stand_in)));
  last_number_ = answer.starts_with('$') ? number_from(answer.substr(1, answer.find(' ') - 1))
                                         : last_number_ + 1;
  history_[last_number_] = value;
  return last_number_;
}

void Evaluator::note_host_expression(const std::string& expression) {
  if (const std::string name = assigned_variable(expression); !name.empty())
    variables_[name].clear();
}

}  // namespace heddle::debug
