// Values, memory and registers.
#include <bit>
#include <cstring>

#include "tools/debug/console/console.h"
#include "tools/debug/session/frames.h"

namespace heddle::debug {
namespace {

// Cuts "/FORMAT" off the front.
std::string take_format(std::string& text) {
  if (!text.starts_with('/')) return "";
  size_t end = 1;
  while (end < text.size() && is_name_character(text[end])) ++end;
  std::string format = text.substr(0, end);
  text = stripped(text.substr(end));
  return format;
}

char letter_of(const std::string& format) {
  if (format.size() > 2) fail("Format \"{}\" is not one letter.", format.substr(1));
  return format.size() == 2 ? format[1] : '\0';
}

std::string unit_text(const uint8_t* bytes, uint64_t size, char format) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, size);
  const int64_t number = static_cast<int64_t>(bits << (64 - 8 * size)) >> (64 - 8 * size);
  switch (format) {
    case 'u':
      return std::to_string(bits);
    case 'd':
      return std::to_string(number);
    case 'o':
      return fmt::format("{:#o}", bits);
    case 't':
      return fmt::format("{:0{}b}", bits, 8 * size);
    case 'a':
      return fmt::format("{:#x}", bits);
    case 'c': {
      const std::string quoted = c_quoted(std::string(1, static_cast<char>(bits)));
      return fmt::format("{} '{}'", number, quoted.substr(1, quoted.size() - 2));
    }
    case 'f':
      if (size == 4)
        return fmt::format("{:.9g}", std::bit_cast<float>(static_cast<uint32_t>(bits)));
      return size == 8 ? fmt::format("{:.17g}", std::bit_cast<double>(bits))
                       : std::to_string(number);
    default:
      return fmt::format("0x{:0{}x}", bits, 2 * size);
  }
}

}  // namespace

void Console::do_print(const Line& line) {
  std::string expression = line.arguments;
  const std::string format = take_format(expression);
  if (expression.starts_with("-- ")) expression.erase(0, 3);
  if (expression.empty()) expression = "$";
  const Focus focus = session_.focus();
  std::optional<Value> value;
  if (evaluator_.is_for_device(expression, focus)) {
    value = evaluator_.evaluate(expression, focus, letter_of(format));
  } else {
    if (!session_.debuggee().has_gdb())
      throw Error("No CUDA device is in use, and GDB is not on PATH.");
    const Record result = session_.debuggee().ask(as_console_command(line.text), true);
    try {
      if (evaluator_.may_retry(result))
        value = evaluator_.evaluate(expression, focus, letter_of(format));
    } catch (const Error&) {
      // GDB's message is the one to show.
    }
    if (!value) {
      session_.show(result);
      evaluator_.note_host_expression(expression);
      const std::string text = console_text(checked(result));
      if (text.starts_with('$'))
        evaluator_.note_host_value(number_from(text.substr(1, text.find(' ') - 1)));
      return;
    }
  }
  const std::string text = format.empty() ? printed(*value) : value->text;
  if (line.name == "output") return out_.print(text);
  // The history keeps the value, and not its format.
  if (!format.empty())
    *value = has_effects(expression)
                 ? Value{.expression = expression, .text = fmt::format("<{}>", text)}
                 : evaluator_.evaluate(expression, focus);
  out_.say("${} = {}", evaluator_.remember(*value), text);
}

void Console::do_examine(const Line& line) {
  std::string expression = line.arguments;
  const std::string format = take_format(expression);
  if (expression.empty() ? examination_.next.has_value()
                         : evaluator_.is_for_device(expression, session_.focus()))
    return examine_device(format, expression);
  examination_.next.reset();
  const Record result = session_.debuggee().ask(as_console_command(line.text), true);
  try {
    if (evaluator_.may_retry(result) && !expression.empty())
      return examine_device(format, expression);
  } catch (const Error&) {
    // GDB's message is the one to show.
  }
  session_.show(result);
  if (result.name == "error" && !console_text(result).empty()) out_.print("\n");
  checked(result);
}

void Console::examine_device(const std::string& format, const std::string& expression) {
  constexpr uint64_t kMostUnits = 1 << 17;
  constexpr size_t kLongestString = 200;
  auto& [next, count, letter, size] = examination_;
  const size_t letters = std::min(format.find_first_not_of("/0123456789"), format.size());
  if (!format.empty() || !expression.empty())
    count = letters > 1 ? number_from(format.substr(1, letters - 1)) : 1;
  if (count > kMostUnits)
    fail("\"x\" shows at most {} units of device memory at once.", kMostUnits);
  std::optional<uint64_t> given_size;
  for (const char c : format.substr(letters)) {
    if (const size_t power = std::string_view("bhwg").find(c); power != format.npos) {
      given_size = 1 << power;
    } else if (contains("xduotacfsiz", {&c, 1})) {
      letter = c;
      size = c == 'c' ? 1 : c == 'a' ? 8 : c == 'f' && size != 8 ? 4 : size;
    } else {
      fail("Undefined output format \"{}\".", c);
    }
  }
  size = given_size.value_or(size);

  Device& device = session_.stopped_device();
  const Focus focus = session_.focus();
  uint64_t address = expression.empty()
                         ? next.value_or(0)
                         : device.address_of(focus, evaluator_.translate(expression, focus));
  if (letter == 'i') {
    const uint64_t pc = focus.has_thread ? session_.stack().at(focus.frame).place.pc : 0;
    uint64_t left = count;
    for (const auto& [place, text] : device.disassemble(address)) {
      if (place.pc < address) continue;
      address = place.pc;
      if (left-- == 0) break;
      out_.say("{} {:#x} <{}>:\t{}", place.pc == pc ? "=>" : "  ", address++, place.function, text);
    }
  } else if (letter == 's') {
    for (uint64_t i = 0; i < count; ++i) {
      std::string text;
      while (text.size() < kLongestString && !text.ends_with('\0'))
        text += static_cast<char>(device.read(focus, address + text.size(), 1).at(0));
      out_.say("{:#x}:\t{}{}", address, c_quoted(text.c_str()), text.ends_with('\0') ? "" : "...");
      address += text.size();
    }
  } else {
    const std::vector<uint8_t> bytes = device.read(focus, address, count * size);
    const uint64_t in_a_row = size == 8 ? 2 : size == 4 ? 4 : 8;
    std::string text;
    for (uint64_t i = 0; i < count; ++i, address += size) {
      if (i % in_a_row == 0) text += fmt::format("{}{:#x}:", i > 0 ? "\n" : "", address);
      text.append("\t").append(unit_text(&bytes.at(i * size), size, letter));
    }
    out_.say("{}", text);
  }
  next = address;
}

void Console::do_whatis(const Line& line) {
  const Focus focus = session_.focus();
  if (!evaluator_.is_for_device(line.arguments, focus)) return pass(line);
  Value value;
  try {
    value = evaluator_.evaluate(line.arguments, focus);
  } catch (const Error& error) {
    // It may name a type, which host code has too.
    const bool is_type = session_.debuggee()
                             .ask(as_console_command(fmt::format("whatis ({}*)0", line.arguments)))
                             .name == "done";
    if (!is_type) throw;
  }
  if (value.type.empty()) return pass(line);
  if (line.name == "whatis" || !value.is_aggregate || value.type.ends_with(']'))
    return out_.say("type = {}", value.type);
  out_.say("type = {} {{", value.type);
  for (const Value& member :
       session_.stopped_device().children(focus, value.expression, 0, value.child_count)) {
    const size_t bounds = std::min(member.type.find('['), member.type.size());
    out_.say("    {} {}{};", trimmed(member.type.substr(0, bounds)), member.name,
             member.type.substr(bounds));
  }
  out_.say("}}");
}

void Console::do_display(const Line& line) {
  Display display = {.expression = line.arguments, .is_on_device = is_on_device()};
  display.format = take_format(display.expression);
  if (display.expression.empty()) {
    for (const auto& [number, each] : displays_) show_display(number, each);
    return;
  }
  if (session_.debuggee().is_alive()) evaluator_.text_of(display.expression);
  displays_[++last_display_] = display;
  show_display(last_display_, display);
}

void Console::show_display(uint64_t number, const Display& display) try {
  const auto& [format, expression, on_device, is_enabled] = display;
  if (!is_enabled) return;
  if (format.size() > 2 || format == "/i" || format == "/s") {
    out_.say("{}: x{} {}", number, format, expression);
    return execute(fmt::format("x{} {}", format, expression));
  }
  out_.say("{}: {}{}{} = {}", number, format, format.empty() ? "" : " ", expression,
           evaluator_.text_of(expression, letter_of(format)));
} catch (const Error&) {
  return;  // It is out of scope here.
}

void Console::do_undisplay(const Line& line) {
  if (line.arguments.empty()) displays_.clear();
  for (const std::string& word : words_of(line.arguments)) {
    if (displays_.erase(number_from(word)) == 0) fail("No display number {}.", word);
  }
}

void Console::info_display(const Line&) {
  if (displays_.empty()) return out_.say("There are no auto-display expressions now.");
  out_.say("Auto-display expressions now in effect:\nNum Enb Expression");
  for (const auto& [number, display] : displays_) {
    out_.say("{}:   {}  {}", number, display.is_enabled ? 'y' : 'n',
             trimmed(fmt::format("{} {}", display.format, display.expression)));
  }
}

void Console::info_variables(const Line& line) {
  if (!is_on_device()) return pass_for_host(line);
  const Focus focus = session_.focus();
  const bool wants_arguments = line.name == "info args";
  std::string text;
  for (const Value& value : session_.stopped_device().variables(focus)) {
    if (value.is_argument == wants_arguments && contains(value.name, line.arguments))
      text += fmt::format("{} = {}\n", value.name, value.text);
  }
  if (!text.empty()) return out_.print(text);
  if (!session_.stack().at(focus.frame).has_variables)
    return out_.say(
        "No symbol table info available. Variables need nvcc -G; try \"info registers\".");
  out_.say("No {}.", wants_arguments ? "arguments" : "locals");
}

void Console::info_registers(const Line& line) {
  if (!is_on_device()) return pass_for_host(line);
  Device& device = session_.stopped_device();
  const Focus focus = session_.focus();
  std::vector<Value> values =
      line.arguments.empty() ? device.registers(focus) : std::vector<Value>();
  for (const std::string& word : words_of(line.arguments)) {
    const std::string name = word.substr(word.find_first_of("$%") == 0);
    values.push_back(device.evaluate(focus, fmt::format("${}", name), 0));
    values.back().name = name;
  }
  for (const Value& value : values) {
    const bool has_bits =
        !value.text.starts_with('<') && value.type != "float" && value.type != "double";
    out_.say(
        "{:<14} {:<19} {}", value.name,
        has_bits ? device.evaluate(focus, fmt::format("${}", value.name), 'x').text : value.text,
        value.text);
  }
}

}  // namespace heddle::debug
