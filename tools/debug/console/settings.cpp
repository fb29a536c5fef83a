// `set` and `show`. Those of GDB's settings that concern the device or a plain child are noted
// here.
#include "tools/debug/console/console.h"

namespace heddle::debug {
namespace {

// The session relies on GDB's values for these, so the user's are only remembered.
const Words kKept = {"mi-async", "target-async", "non-stop", "pagination",
                     "confirm",  "height",       "width"};

// They are accepted, to no effect, when there is no GDB to pass them to.
const Words kHarmless = {"auto-solib-add", "breakpoint", "charset",  "debuginfod", "detach-on-fork",
                         "editing",        "history",    "language", "listsize",   "print",
                         "style",          "verbose",    "cwd",      "args",       "inferior-tty"};

bool is_assignment(const std::string& text) {
  const size_t sign = text.find('=');
  if (sign == text.npos) return false;
  // A setting's name is followed by a blank and a value.
  const size_t blank = text.find(' ');
  return !is_name_character(text[0]) || blank > sign ||
         contains("=+-*/|&^%<>[.", text.substr(blank + 1, 1)) || text.find_first_of("[.>") < blank;
}

}  // namespace

void Console::do_set(const Line& line) {
  std::string value = line.arguments;
  const std::string name = take_word(value);
  const bool says_variable = abbreviates(name, "variable", 3);
  if (says_variable || (name != "args" && name != "prompt" && is_assignment(line.arguments))) {
    const std::string& expression = says_variable ? value : line.arguments;
    if (!evaluator_.is_for_device(expression, session_.focus())) {
      const Record result = session_.debuggee().ask(as_console_command(line.text), true);
      evaluator_.note_host_expression(expression);
      if (!evaluator_.may_retry(result)) return session_.show(checked(result));
    }
    evaluator_.evaluate(expression, session_.focus());
    return;
  }

  if (contains(kKept, name)) {
    if (name == "non-stop" && value != "off" && value != "0")
      out_.warn("warning: all threads always stop together, so non-stop has no effect.");
    kept_settings_[name == "target-async" ? "mi-async" : name] =
        value.empty() || value == "1" ? "on" : value;
    return;
  }
  if (name == "exec-wrapper" || name == "startup-with-shell")
    fail("Heddle starts the program through {} itself, so it cannot be set.", name);
  if (name == "prompt") {
    prompt_ = c_unescaped(value) + ' ';
    return;
  }
  if (session_.debuggee().has_gdb() || !contains(kHarmless, name)) pass(line);
  Target& target = session_.target();
  if (name == "args") target.arguments = value;
  if (name == "cwd") target.folder = value;
  if (name == "inferior-tty") target.terminal = value;
  if (name == "breakpoint" && abbreviates(take_word(value), "pending"))
    session_.allows_pending = value != "off";
}

std::optional<std::string> Console::kept_setting(const std::string& name) const {
  if (!contains(kKept, name)) return std::nullopt;
  const auto found = kept_settings_.find(name == "target-async" ? "mi-async" : name);
  return found != kept_settings_.end()         ? found->second
         : name == "height" || name == "width" ? "unlimited"
                                               : "off";
}

void Console::do_show(const Line& line) {
  if (const auto value = kept_setting(line.arguments))
    return out_.say("{} is {}.", line.arguments, *value);
  if (line.arguments != "args") return pass(line);
  out_.say("Argument list to give program being debugged when it is started is \"{}\".",
           session_.target().arguments);
}

void Console::do_environment(const Line& line) {
  const size_t end = line.arguments.find_first_of("= ");
  const std::string name = line.arguments.substr(0, end);
  if (name.empty()) throw Error("Argument required (an environment variable).");
  if (session_.debuggee().has_gdb()) pass(line);
  std::string_view value = trimmed(std::string_view(line.arguments).substr(name.size()));
  if (value.starts_with('=')) value = trimmed(value.substr(1));
  session_.target().environment[name] =
      line.name.starts_with("set") ? std::optional(std::string(value)) : std::nullopt;
}

void Console::set_cuda(const Line& line) {
  std::string value = line.arguments;
  const std::string name = take_word(value);
  session_.set_cuda(name, value);
}

void Console::show_cuda(const Line& line) {
  for (const std::string& name : line.arguments.empty()
                                     ? CudaSettings::names()
                                     : Words{CudaSettings::full_name(line.arguments)}) {
    if (name == "coalescing") {
      out_.say("Coalescing of the CUDA commands output is {}.", session_.settings().get(name));
    } else {
      out_.say("cuda {} is set to '{}'.", name, session_.settings().get(name));
    }
  }
}

void Console::set_heddle(const Line& line) {
  std::string rest = line.arguments;
  const std::string name = take_word(rest);
  const std::string value = joined(words_of(rest));
  if (name.empty()) throw Error("Give an option and its value, as in \"set heddle mode at\".");
  Target& target = session_.target();
  if (contains(name, ".") || name == "compute_capability") {
    target.set_option(fmt::format("--set={}={}", name, value));
  } else if (value.empty()) {
    if (target.option("--" + name).empty()) fail("\"set heddle {}\" needs a value.", name);
    target.drop_option("--" + name);
  } else {
    target.set_option(fmt::format("--{}={}", name, value));
  }
  if (session_.debuggee().is_alive()) out_.say("It takes effect at the next run.");
}

void Console::show_heddle(const Line&) {
  const Words& options = session_.target().options;
  out_.say("Heddle's options for the next run: {}", options.empty() ? "none" : joined(options));
}

// Eclipse still sends a setting that GDB has since moved.
void Console::do_maintenance(const Line& line) {
  if (!joined(words_of(line.arguments)).starts_with("set python print-stack")) pass(line);
}

}  // namespace heddle::debug
