// Breakpoints and watchpoints.
#include "tools/debug/console/console.h"

namespace heddle::debug {
namespace {

// Cuts "if CONDITION" off the end.
std::string take_condition(std::string& text) {
  const std::string padded = fmt::format(" {}", text);
  const size_t at = std::min(padded.find(" if "), padded.find(" if("));
  if (at == padded.npos) return "";
  text = stripped(padded.substr(0, at));
  return stripped(padded.substr(at + 3));
}

// Cuts out a word, and returns whether it was there.
bool take_flag(std::string& text, const std::string& flag) {
  const size_t at = fmt::format(" {} ", text).find(fmt::format(" {} ", flag));
  if (at != text.npos) text = stripped(text.erase(at, flag.size()));
  return at != text.npos;
}

std::string where_set(const Field& breakpoint) {
  const Fields places = breakpoint.has("pending") ? Fields() : places_in(breakpoint);
  const std::string& text = breakpoint["original-location"].text;
  if (places.empty()) return fmt::format("({}) pending.", text);
  const Field& first = places[0];
  const std::string address =
      first["addr"].number() != 0 ? fmt::format("{:#x}", first["addr"].number()) : "device code";
  if (places.size() > 1)
    return fmt::format("at {}: {}. ({} locations)", address, text, places.size());
  if (!first.has("line")) return "at " + address;
  return fmt::format("at {}: file {}, line {}.", address, first["file"].text, first["line"].text);
}

std::string row_of(const Field& row) {
  std::string what = row["what"].text + row["pending"].text + row["at"].text;
  if (row.has("line"))
    what = fmt::format("in {} at {}:{}", row["func"].text, row["file"].text, row["line"].text);
  std::string text =
      fmt::format("{:<7} {:<15} {:<4} {:<3} {:<18} {}", row["number"].text, row["type"].text,
                  row["disp"].text, row["enabled"].text, row["addr"].text, what);
  text.erase(text.find_last_not_of(' ') + 1).append("\n");
  if (row.has("cond")) text += fmt::format("\tstop only if {}\n", row["cond"].text);
  if (row.has("thread")) text += fmt::format("\tstop only in thread {}\n", row["thread"].text);
  if (const uint64_t hits = row["times"].number(); hits > 0)
    text += fmt::format("\tbreakpoint already hit {} time{}\n", hits, hits == 1 ? "" : "s");
  if (row.has("ignore")) text += fmt::format("\tignore next {} hits\n", row["ignore"].text);
  return text;
}

// Those after "delete" or "enable", without a leading "breakpoints".
Words number_words(const std::string& arguments) {
  Words words = words_of(arguments);
  if (!words.empty() && abbreviates(words[0], "breakpoints")) words.erase(words.begin());
  return words;
}

}  // namespace

void Console::do_break(const Line& line) {
  std::string where = line.arguments;
  const std::string condition = take_condition(where);
  const bool forces = take_flag(where, "-force-condition");
  std::string thread;
  if (const size_t at = where.rfind(" thread "); at != where.npos) {
    thread = fmt::format("-p {}", number_from(where.substr(at + 8)));
    where.erase(at);
  }
  BreakpointRequest request = session_.request_at(where);
  request.condition = condition;
  request.forces_condition = forces;
  request.gdb_flags = thread;
  request.is_temporary = line.name == "tbreak";
  request.is_for_host_alone = !thread.empty();
  Breakpoints& breakpoints = session_.breakpoints();
  const uint32_t number = breakpoints.insert(request);
  out_.say("{} {} {}", request.is_temporary ? "Temporary breakpoint" : "Breakpoint", number,
           where_set(breakpoints.describe(number)));
  breakpoints.announce("created", number);
}

void Console::do_dprintf(const Line& line) {
  const size_t comma = line.arguments.rfind(',', line.arguments.find('"'));
  if (comma == line.arguments.npos) throw Error("Format string required");
  BreakpointRequest request = session_.request_at(stripped(line.arguments.substr(0, comma)));
  if (!session_.may_be_on_device(request)) return pass(line);
  request.message = stripped(line.arguments.substr(comma + 1));
  Breakpoints& breakpoints = session_.breakpoints();
  const uint32_t number = breakpoints.insert(request);
  out_.say("Dprintf {} {}", number, where_set(breakpoints.describe(number)));
  breakpoints.announce("created", number);
}

void Console::do_save(const Line& line) {
  for (const auto& [number, entry] : session_.breakpoints().all()) {
    if (line.arguments.starts_with('b') && (!entry.is_on_host || !entry.places.empty()))
      fail("Breakpoint {} is in device code, and GDB cannot save those.", number);
  }
  pass(line);
}

void Console::do_watch(const Line& line) {
  const Focus focus = session_.focus();
  std::string expression = line.arguments;
  const std::string condition = take_condition(expression);
  // A watchpoint of the device's is always on a location.
  for (const char* flag : {"-l", "-location"}) take_flag(expression, flag);
  if (expression.empty()) throw Error("Argument required (expression to compute).");
  if (!evaluator_.is_for_device(expression, focus) && !evaluator_.is_in_device_memory(expression))
    return pass(line);
  const WatchKind kind = line.name == "rwatch"   ? WatchKind::kRead
                         : line.name == "awatch" ? WatchKind::kAccess
                                                 : WatchKind::kWrite;
  Breakpoints& breakpoints = session_.breakpoints();
  const uint32_t number =
      breakpoints.watch(kind, expression, evaluator_.translate(expression, focus), focus);
  try {
    breakpoints.set_condition(number, condition, false);
  } catch (const Error&) {
    breakpoints.remove(number);
    throw;
  }
  out_.say("{} {}: {}", title_of(kind), number, expression);
  breakpoints.announce("created", number);
}

void Console::do_condition(const Line& line) {
  std::string condition = line.arguments;
  const bool forces = take_flag(condition, "-force");
  if (condition.empty()) throw Error("Argument required (breakpoint number).");
  Breakpoints& breakpoints = session_.breakpoints();
  for (const uint32_t number : breakpoints.numbers_in({take_word(condition)})) {
    breakpoints.set_condition(number, condition, forces);
    if (condition.empty()) out_.say("Breakpoint {} now unconditional.", number);
    breakpoints.announce("modified", number);
  }
}

void Console::do_ignore(const Line& line) {
  std::string rest = line.arguments;
  const std::string which = take_word(rest);
  if (rest.empty()) throw Error("Arguments required (a breakpoint number and a count).");
  const uint64_t count = count_from(rest);
  for (const uint32_t number : session_.breakpoints().numbers_in({which})) {
    session_.breakpoints().ignore(number, count);
    out_.say("Will ignore next {} crossings of breakpoint {}.", count, number);
    session_.breakpoints().announce("modified", number);
  }
}

void Console::do_enable(const Line& line) {
  Words words = number_words(line.arguments);
  const bool enables = line.name == "enable";
  Breakpoints& breakpoints = session_.breakpoints();
  if (!words.empty() && abbreviates(words[0], "display", 2)) {
    for (auto& [number, display] : displays_) {
      if (words.size() == 1 || contains(words, std::to_string(number)))
        display.is_enabled = enables;
    }
    return;
  }
  if (const size_t dot = words.size() == 1 ? words[0].find('.') : std::string::npos;
      dot != std::string::npos) {
    const uint32_t number = breakpoints.at(number_from(words[0].substr(0, dot))).number;
    breakpoints.enable_place(number, number_from(words[0].substr(dot + 1)), enables);
    return breakpoints.announce("modified", number);
  }
  if (contains(line.arguments, ".")) throw Error("Give one place of a breakpoint at a time.");
  // GDB has further forms, for its own breakpoints and for other things.
  if (line.arguments.find_first_not_of("0123456789- ") != line.arguments.npos &&
      !line.arguments.starts_with('b') && !line.arguments.starts_with('$')) {
    for (const std::string& word : words) {
      const auto entry =
          breakpoints.all().find(as_number(word.substr(0, word.find('.'))).value_or(0));
      if (entry != breakpoints.all().end() &&
          (!entry->second.is_on_host || !entry->second.places.empty()))
        fail("That form of \"{}\" is not supported in device code.", line.name);
    }
    return pass(line);
  }
  for (const uint32_t number : breakpoints.numbers_in(words)) {
    breakpoints.enable(number, enables);
    breakpoints.announce("modified", number);
  }
}

void Console::do_delete(const Line& line) {
  std::string rest = line.arguments;
  if (abbreviates(take_word(rest), "display", 2)) return do_undisplay({.arguments = rest});
  for (const uint32_t number : session_.breakpoints().numbers_in(number_words(line.arguments))) {
    session_.breakpoints().remove(number);
    session_.breakpoints().announce("deleted", number);
  }
}

void Console::do_clear(const Line& line) {
  const std::string where = line.arguments.empty() ? "+0" : line.arguments;
  const std::optional<Location> location = session_.request_at(where).location;
  if (!location) return pass(line);
  const std::vector<uint32_t> numbers = session_.breakpoints_at(*location);
  if (numbers.empty()) fail("No breakpoint at {}.", line.arguments.empty() ? "this line" : where);
  for (const uint32_t number : numbers) {
    session_.breakpoints().remove(number);
    out_.say("Deleted breakpoint {}", number);
    session_.breakpoints().announce("deleted", number);
  }
}

void Console::do_commands(const Line& line) {
  Breakpoints& breakpoints = session_.breakpoints();
  if (breakpoints.all().empty()) throw Error("No breakpoints specified.");
  Words lines = line.body;
  if (!lines.empty()) lines[0] = stripped(lines[0]);
  for (const uint32_t number :
       breakpoints.numbers_in(words_of(line.arguments.empty() ? "$bpnum" : line.arguments)))
    breakpoints.at(number).commands = lines;
}

void Console::do_autostep(const Line&) {
  out_.say("No autostep is needed: every fault stops at its own instruction and thread.");
}

void Console::info_breakpoints(const Line& line) {
  Breakpoints& breakpoints = session_.breakpoints();
  breakpoints.read_host();
  breakpoints.read_device();
  const bool wants_all = line.name == "info breakpoints";
  std::string text;
  for (const uint32_t number : breakpoints.numbers_in(words_of(line.arguments))) {
    const Field row = breakpoints.describe(number);
    if (!wants_all && !contains(row["type"].text, "watchpoint")) continue;
    text += row_of(row);
    for (const std::string& command : breakpoints.at(number).commands)
      text += fmt::format("        {}\n", trimmed(command));
    for (const Field& place : row["locations"].items) text += row_of(place);
  }
  if (text.empty()) return out_.say("No {}watchpoints.", wants_all ? "breakpoints or " : "");
  out_.print("Num     Type            Disp Enb Address            What\n" + text);
}

}  // namespace heddle::debug
