// Stacks, source and instructions.
#include <algorithm>

#include "tools/debug/console/console.h"

namespace heddle::debug {
namespace {

constexpr uint32_t kListedLines = 10;

}  // namespace

void Console::do_backtrace(const Line& line) {
  if (!is_on_device()) return pass_for_host(line);
  const std::vector<Frame> frames = session_.stack();
  bool is_full = false;
  size_t first = 0;
  size_t end = frames.size();
  for (const std::string& word : words_of(line.arguments)) {
    if (word == "full" || word == "-full") {
      is_full = true;
    } else if (word.starts_with('-')) {
      first = end - std::min<size_t>(end, number_from(word.substr(1)));
    } else {
      end = std::min<size_t>(end, number_from(word));
    }
  }
  for (uint32_t level = first; level < end; ++level) {
    out_.print(session_.frame_line(frames, level, true));
    if (!is_full || !frames[level].has_variables) continue;
    for (const Value& value :
         session_.stopped_device().variables({true, session_.focus().thread, level})) {
      if (!value.is_argument) out_.say("        {} = {}", value.name, value.text);
    }
  }
  if (end < frames.size()) out_.say("(More stack frames follow...)");
}

void Console::do_frame(const Line& line) {
  if (!is_on_device()) {
    session_.current_place.reset();
    return pass_for_host(line);
  }
  const std::vector<Frame> frames = session_.stack();
  uint64_t level = session_.focus().frame;
  if (line.name == "up") {
    if (level + 1 == frames.size()) throw Error("Initial frame selected; you can't go up.");
    level += std::min(count_from(line.arguments), frames.size() - 1 - level);
  } else if (line.name == "down") {
    if (level == 0) throw Error("Bottom (innermost) frame selected; you can't go down.");
    level -= std::min(count_from(line.arguments), level);
  } else if (!line.arguments.empty()) {
    level = count_from(line.arguments.starts_with("level ") ? line.arguments.substr(6)
                                                            : line.arguments);
    if (level >= frames.size()) fail("No frame at level {}.", level);
  }
  session_.select_frame(level);
  listing_ = {};
  out_.print(session_.frame_line(frames, level, true) + session_.source_line(frames[level].place));
}

void Console::do_thread(const Line& line) {
  const bool switches = line.arguments.find_first_of("0123456789$") == 0;
  if (session_.debuggee().is_plain()) {
    if (!line.arguments.empty() && line.arguments != "1")
      fail("Unknown thread {}.", line.arguments);
    out_.say("[{} 1 (process {})]", switches ? "Switching to thread" : "Current thread is",
             session_.debuggee().process());
  } else {
    pass(line);
  }
  if (switches) session_.focus_host();
}

void Console::info_threads(const Line& line) {
  if (!session_.debuggee().is_plain()) return pass(line);
  out_.say("  Id   Target Id\n{} 1    process {} \"{}\"", is_on_device() ? ' ' : '*',
           session_.debuggee().process(), base_name(session_.target().path));
}

// Nothing if GDB is to show it.
std::optional<Place> Console::device_place(const std::string& where) {
  const std::optional<Location> location = session_.request_at(where).location;
  if (!location) return std::nullopt;
  if (location->pc != 0) {
    for (const Instruction& instruction : session_.stopped_device().disassemble(location->pc)) {
      if (instruction.place.pc >= location->pc) return instruction.place;
    }
  }
  for (const Frame& frame : session_.stack()) {
    const Place& place = frame.place;
    if (place.function == location->function)
      return session_.stopped_device().disassemble(place.pc).at(0).place;
    for (const std::string& file : {place.file, place.ptx_file}) {
      if (!location->file.empty() &&
          fmt::format("/{}", file).ends_with(fmt::format("/{}", base_name(location->file))))
        return Place{.file = file, .line = location->line};
    }
  }
  const bool is_gdbs = session_.debuggee().has_gdb() && session_.target().has_host_code();
  if (location->function.empty()) {
    if (is_gdbs && !session_.current_place) return std::nullopt;
    if (is_gdbs && location->file != session_.current_place->file) return std::nullopt;
    return Place{.file = location->file, .line = location->line};
  }
  const std::vector<Place> places = session_.breakpoints().index().find(*location);
  if (places.empty() && !is_gdbs) fail("Function \"{}\" not defined.", location->function);
  return places.empty() ? std::nullopt : std::optional(places[0]);
}

void Console::do_list(const Line& line) {
  const std::string& arguments = line.arguments;
  const bool goes_on = arguments.empty() || arguments == "+" || arguments == "-";
  const size_t comma =
      contains(arguments, "(") || contains(arguments, "<") ? arguments.npos : arguments.find(',');
  const std::optional<Place> place =
      goes_on
          ? session_.current_place
          : device_place(stripped(comma == 0 ? arguments.substr(1) : arguments.substr(0, comma)));
  if (!place) {
    session_.current_place.reset();
    return pass(line);
  }

  const Words& lines = session_.source(place->file);
  uint64_t first = std::max(place->line, kListedLines / 2 + 1) - kListedLines / 2;
  uint64_t count = kListedLines;
  if (goes_on && listing_.around.file == place->file && listing_.around.line == place->line) {
    first = listing_.next;
    if (arguments == "-") {
      if (listing_.first == 1) fail("Already at the start of {}.", base_name(place->file));
      count = std::min(listing_.first - 1, kListedLines);
      first = listing_.first - count;
    }
  } else if (comma == 0) {
    count = std::min(place->line, kListedLines);
    first = place->line - count + 1;
  } else if (comma != arguments.npos) {
    first = place->line;
    const std::string last(trimmed(arguments.substr(arguments.find_last_of(",:") + 1)));
    if (!last.empty()) count = std::max(number_from(last) + 1, first) - first;
  }
  if (first > lines.size()) {
    fail("Line number {} out of range; \"{}\" has {} lines.", first, base_name(place->file),
         lines.size());
  }
  const uint32_t end = first + std::min(count, lines.size() + 1 - first);
  for (uint32_t number = first; number < end; ++number)
    out_.say("{}\t{}", number, lines[number - 1]);
  session_.current_place = place;
  listing_ = {*place, static_cast<uint32_t>(first), end};
}

void Console::do_directory(const Line& line) {
  for (const std::string& folder : words_of(line.arguments))
    session_.source_folders.push_back(folder);
  if (session_.debuggee().has_gdb()) pass(line);
}

// Empty if it is not in a function of the device's.
std::vector<Instruction> Console::device_code(const std::string& where) try {
  if (session_.device() == nullptr) return {};
  for (const Frame& frame : session_.stack()) {
    if (frame.place.function == where) return session_.device()->disassemble(frame.place.pc);
  }
  if (where.empty() && !is_on_device()) return {};
  return session_.device()->disassemble(
      session_.device()->address_of(session_.focus(), where.empty() ? "$pc" : where));
} catch (const Error&) {
  if (is_on_device() && where.empty()) throw;
  return {};
}

void Console::do_disassemble(const Line& line) {
  std::string where = line.arguments;
  const std::string flags = where.starts_with('/') ? take_word(where) : "";
  const size_t comma = where.find(',');
  const std::vector<Instruction> code = device_code(where.substr(0, comma));
  if (code.empty()) return pass(line);

  uint64_t first = 0;
  uint64_t end = UINT64_MAX;
  if (comma != where.npos) {
    const std::string last(trimmed(where.substr(comma + 1)));
    const auto address = [&](const std::string& text) {
      return session_.device()->address_of(session_.focus(), text);
    };
    first = address(where.substr(0, comma));
    end = last.starts_with('+') ? first + address(last.substr(1)) : address(last);
  }
  const uint64_t pc = is_on_device() ? session_.stack().at(session_.focus().frame).place.pc : 0;
  std::string text =
      fmt::format("Dump of assembler code for function {}:\n", code[0].place.function);
  Place shown;
  for (const auto& [place, instruction] : code) {
    if (place.pc < first || place.pc >= end) continue;
    if (flags.find_first_of("sm") != flags.npos &&
        (place.line != shown.line || place.file != shown.file)) {
      if (place.file != shown.file) text += base_name(place.file) + ":\n";
      text += session_.source_line(shown = place);
    }
    text += fmt::format("{} {} <+{}>:\t{}\n", place.pc == pc ? "=>" : "  ", address_text(place.pc),
                        place.pc - code[0].place.pc, instruction);
  }
  out_.print(text + "End of assembler dump.\n");
}

void Console::info_frame(const Line& line) {
  if (!is_on_device()) return pass_for_host(line);
  const std::vector<Frame> frames = session_.stack();
  const size_t level = session_.focus().frame;
  const Place& place = frames.at(level).place;
  out_.say("Stack level {}:\n pc = {:#x} in {} ({}:{})\n PTX at {}:{}", level, place.pc,
           place.function, base_name(place.file), place.line, base_name(place.ptx_file),
           place.ptx_line);
  if (level + 1 < frames.size())
    out_.say(" {} frame {}", frames[level].is_inlined ? "inlined into" : "called by", level + 1);
}

void Console::info_line(const Line& line) {
  const std::optional<Place> wanted = !is_on_device() ? std::nullopt
                                      : line.arguments.empty()
                                          ? session_.stack().at(session_.focus().frame).place
                                          : device_place(line.arguments);
  if (!wanted) return pass(line);
  for (const Frame& frame : session_.stack()) {
    for (const auto& [place, text] : session_.stopped_device().disassemble(frame.place.pc)) {
      if (place.line != wanted->line || place.file != wanted->file) continue;
      return out_.say("Line {} of \"{}\" starts at address {:#x} <{}>, which is line {} of \"{}\".",
                      place.line, base_name(place.file), place.pc, place.function, place.ptx_line,
                      base_name(place.ptx_file));
    }
  }
  out_.say("Line {} of \"{}\" has no code in the functions of this stack.", wanted->line,
           base_name(wanted->file));
}

void Console::info_symbol(const Line& line) {
  if (!is_on_device()) return pass(line);
  const uint64_t address = session_.stopped_device().address_of(
      session_.focus(), evaluator_.translate(line.arguments, session_.focus()));
  const std::vector<Instruction> code = device_code(std::to_string(address));
  if (code.empty()) return out_.say("No function of the device's is at {}.", line.arguments);
  out_.say("{} + {} in device code", code[0].place.function, address - code[0].place.pc);
}

void Console::info_source(const Line& line) {
  if (!is_on_device()) return pass(line);
  const Frame frame = session_.stack().at(session_.focus().frame);
  out_.say("Current source file is {}\nLocated in {}\nIts PTX is {}.\nCompiled with{} -G.",
           base_name(frame.place.file), real_path(frame.place.file),
           base_name(frame.place.ptx_file), frame.has_variables ? "" : "out");
}

}  // namespace heddle::debug
