// The value history and the user's own `$variables`, which both sides share.
#include "tools/debug/session/evaluator.h"

namespace heddle::debug {
namespace {

struct Assignment {
  std::string name;   // With its '$'.
  std::string value;  // An expression.
  bool gives_old_value = false;
};

// Of "$a = 1", "$a += 1", "$a++" or "++$a".
std::optional<Assignment> as_assignment(const std::string& expression) {
  const bool steps_first = expression.starts_with("++$") || expression.starts_with("--$");
  const size_t start = steps_first ? 2 : 0;
  const std::string name = expression.substr(start, name_end(expression, start) - start);
  const std::string rest = stripped(expression.substr(start + name.size()));
  if (!name.starts_with('$')) return std::nullopt;
  if (steps_first ? rest.empty() : rest == "++" || rest == "--")
    return Assignment{name, fmt::format("{} {} 1", name, steps_first ? expression[0] : rest[0]),
                      !steps_first};
  const size_t sign = rest.find('=');
  const std::string operation = rest.substr(0, sign);
  if (sign == rest.npos || rest[sign + 1] == '=' ||
      !contains(Words{"", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"}, operation)) {
    return std::nullopt;
  }
  const std::string value = rest.substr(sign + 1);
  return Assignment{name, sign == 0 ? value : fmt::format("{} {} ({})", name, operation, value)};
}

bool is_register(Device& device, const Focus& focus, const std::string& name) try {
  device.evaluate(focus, name, 0);
  return true;
} catch (const Error&) {
  return false;
}

std::optional<int64_t> cuda_variable(Session& session, const std::string& name) {
  if (name == "$cuda_num_present_kernels") return session.snapshot().kernels.size();
  if (name == "$cuda_num_devices") return session.snapshot().gpus.size();
  constexpr const char* kAxisNames[kAxisCount] = {"kernel_id", "grid",     "block_x",  "block_y",
                                                  "block_z",   "thread_x", "thread_y", "thread_z",
                                                  "device",    "sm",       "warp",     "lane"};
  const std::optional<Coordinates> focus = session.coordinates();
  for (size_t axis = 0; axis < kAxisCount; ++axis) {
    if (focus && name == fmt::format("$cuda_focus_{}", kAxisNames[axis])) return (*focus)[axis];
  }
  return std::nullopt;
}

}  // namespace

std::optional<uint64_t> Evaluator::history_number(const std::string& name) const {
  if (!name.starts_with('$') || name_end(name, 0) != name.size()) return std::nullopt;
  if (name.starts_with("$$")) return last_number_ - as_number(name.substr(2)).value_or(1);
  return name == "$" ? last_number_ : as_number(name.substr(1));
}

const Value* Evaluator::kept(const std::string& name) const {
  const std::optional<uint64_t> number = history_number(name);
  const auto found = kept_.find(number ? fmt::format("${}", *number) : name);
  return found != kept_.end() ? &found->second : nullptr;
}

std::optional<std::string> Evaluator::dollar_value(const std::string& name, const Focus& focus) {
  if (const Value* const old = kept(name)) {
    if (const std::optional<std::string> number = number_in(old->text);
        number && !old->is_aggregate)
      return old->type.empty() ? fmt::format("({})", *number)
                               : fmt::format("(({}){})", old->type, *number);
    // Only numbers are kept. Anything else is read again, so it must not have changed.
    if (old->expression.empty() || has_effects(old->expression) ||
        session_.stopped_device().evaluate(focus, old->expression, 0).text != old->text) {
      fail("The value of {} is no longer there to compute with.", name);
    }
    return fmt::format("({})", old->expression);
  }
  if (name.starts_with("$cuda_")) {
    if (const std::optional<int64_t> number = cuda_variable(session_, name))
      return fmt::format("({})", *number);
  }
  const std::optional<uint64_t> number = history_number(name);
  if (!number && !contains(host_variables_, name) && !name.starts_with("$_") && name != "$bpnum")
    return std::nullopt;
  if (auto literal = host_literal(number ? fmt::format("${}", *number) : name)) return literal;
  fail("{} has no value that the device can use.", name);
}

std::optional<Value> Evaluator::assign_variable(const std::string& expression, const Focus& focus) {
  const std::optional<Assignment> assignment = as_assignment(expression);
  if (!assignment) return std::nullopt;
  const std::string& name = assignment->name;
  if (history_number(name)) throw Error("Left operand of assignment is not a modifiable lvalue.");
  if (!kept_.contains(name) && !contains(host_variables_, name) &&
      is_register(session_.stopped_device(), focus, name))
    return std::nullopt;
  const Value old = assignment->gives_old_value ? evaluate(name, focus) : Value();
  const Value value = evaluate(assignment->value, focus);
  kept_[name] = value;
  if (const auto number = number_in(value.text))
    session_.debuggee().ask_aside(
        as_console_command(fmt::format("set var {} = {}", name, *number)));
  return assignment->gives_old_value ? old : value;
}

uint64_t Evaluator::remember(const Value& value) {
  const std::string stand_in =
      (value.is_aggregate ? std::nullopt : number_in(value.text)).value_or("$_heddle_void");
  const std::string answer =
      console_text(session_.debuggee().ask_aside(as_console_command("print " + stand_in)));
  last_number_ = answer.starts_with('$') ? number_from(answer.substr(1, answer.find(' ') - 1))
                                         : last_number_ + 1;
  kept_[fmt::format("${}", last_number_)] = value;
  return last_number_;
}

void Evaluator::note_host_expression(const std::string& expression) {
  const std::optional<Assignment> assignment = as_assignment(stripped(expression));
  if (!assignment || history_number(assignment->name)) return;
  kept_.erase(assignment->name);
  if (!contains(host_variables_, assignment->name)) host_variables_.push_back(assignment->name);
}

}  // namespace heddle::debug
