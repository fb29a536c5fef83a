// Starting, moving and ending the program.
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "tools/debug/console/console.h"

namespace heddle::debug {
namespace {

// Every command runs in the background, as far as GDB knows.
std::string without_ampersand(const std::string& arguments) {
  return stripped(arguments.substr(0, arguments.size() - arguments.ends_with('&')));
}

std::string in_background(const Console::Line& line) {
  return as_console_command(fmt::format("{} {} &", line.name, without_ampersand(line.arguments)));
}

}  // namespace

void Console::do_file(const Line& line) {
  const std::string file = joined(words_of(line.arguments));
  session_.load(file);
  if (file.empty()) out_.say("No executable file now.");
}

void Console::do_run(const Line& line) {
  Target& target = session_.target();
  if (const std::string given = without_ampersand(line.arguments); !given.empty())
    target.arguments = given;
  if (target.kind != Target::kNone)
    out_.say("Starting program: {} {}", target.path, target.arguments);
  session_.run(line.name == "start");
}

void Console::do_continue(const Line& line) {
  if (!session_.debuggee().is_alive()) throw Error("The program is not being run.");
  if (const std::string count = without_ampersand(line.arguments);
      !count.empty() && count != "-a") {
    const uint64_t passes = std::max<uint64_t>(count_from(count), 1) - 1;
    for (const uint32_t number : last_hits_) {
      if (!session_.breakpoints().all().contains(number)) continue;
      session_.breakpoints().ignore(number, passes);
      out_.print(fmt::format("Will ignore next {} crossings of breakpoint {}.  ", passes, number));
    }
  }
  out_.say("Continuing.");
  session_.move({}, "-exec-continue");
}

void Console::do_step(const Line& line) {
  Travel travel = {line.name == "step"    ? Motion::kStep
                   : line.name == "next"  ? Motion::kNext
                   : line.name == "stepi" ? Motion::kStepInstruction
                   : line.name == "nexti" ? Motion::kNextInstruction
                                          : Motion::kFinish};
  if (is_on_device() && travel.motion == Motion::kFinish) {
    const std::vector<Frame> frames = session_.stack();
    if (const size_t level = session_.focus().frame; level + 1 < frames.size())
      out_.print("Run till exit from " + session_.frame_line(frames, level, true));
  } else if (is_on_device()) {
    travel.count = count_from(without_ampersand(line.arguments));
    if (travel.count == 0) return;
  }
  session_.move(travel, in_background(line));
}

void Console::do_until(const Line& line) {
  const std::string where = without_ampersand(line.arguments);
  if (line.name == "advance" && where.empty()) throw Error("Argument required (a location).");
  Travel travel = {.motion = Motion::kNext, .leaves_loop = true};
  if (is_on_device() && !where.empty()) {
    travel = {.goal = session_.request_at(where).location};
    if (!travel.goal) fail("No device code is at {}.", where);
  } else if (!where.empty()) {
    const std::optional<Location> goal = session_.request_at(where).location;
    if (goal && !session_.breakpoints().index().find(*goal).empty())
      fail("{} is in device code. From the host, use \"tbreak\" and \"continue\".", where);
  }
  session_.move(travel, in_background(line));
}

void Console::do_host_motion(const Line& line) {
  if (is_on_device()) fail("\"{}\" is not supported in device code.", line.name);
  if (line.name == "return" || session_.debuggee().is_plain()) return pass_for_host(line);
  session_.move({}, in_background(line));
}

void Console::do_interrupt(const Line&) { session_.debuggee().interrupt(); }

void Console::do_kill(const Line&) {
  if (!session_.debuggee().is_alive()) throw Error("The program is not being run.");
  const int process = session_.debuggee().process();
  session_.kill();
  out_.say("[Inferior 1 (process {}) killed]", process);
}

void Console::do_quit(const Line& line) {
  throw Quit{line.arguments.empty() ? 0 : static_cast<int>(count_from(line.arguments))};
}

void Console::do_refuse(const Line& line) {
  fail(
      "\"{}\" is not supported: the debugger starts the program with \"run\" or \"start\", and "
      "ends it.",
      line.name);
}

void Console::do_cd(const Line& line) {
  const std::string folder = real_path(joined(words_of(line.arguments)));
  if (chdir(folder.c_str()) != 0) fail("{}: {}.", folder, std::strerror(errno));
  session_.debuggee().ask_aside("-environment-cd " + c_quoted(folder));
  out_.say("Working directory {}.", folder);
}

}  // namespace heddle::debug
