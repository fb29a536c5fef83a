// GDB finds places for a breakpoint that the user does not mean. It slides a line of device code to
// the next host code, takes a kernel's name for its launch stub, and matches a short name such as
// "add" or "main" inside Heddle's own libraries.
#include <algorithm>

#include "tools/debug/session/breakpoints.h"

namespace heddle::debug {
namespace {

bool is_heddles(const std::string& library) {
  const Words starts = {"libheddle_", "libcudart.", "libcuda.",
                        "libsystemc", "libhwy",     "libtomlplusplus"};
  return std::any_of(starts.begin(), starts.end(), [&](const std::string& start) {
    return base_name(library).starts_with(start);
  });
}

}  // namespace

Fields host_places(const Breakpoints::Entry& entry) {
  Fields places = entry.is_on_host ? places_in(entry.host) : Fields();
  std::erase_if(places, [&](const Field& place) {
    const auto verdict = entry.verdicts.find(place["addr"].text);
    return verdict != entry.verdicts.end() && !verdict->second;
  });
  return places;
}

void Breakpoints::choose_side(Entry& entry) {
  if (!entry.is_on_host || (entry.location.function.empty() && entry.location.line == 0)) return;
  const Fields places = places_in(entry.host);
  for (const Field& place : places) {
    const std::string& address = place["addr"].text;
    if (entry.verdicts.contains(address)) continue;
    const bool is_meant = is_host_code(entry, place);
    entry.verdicts[address] = is_meant;
    if (!is_meant) debuggee_.ask("-break-disable " + place["number"].text);
  }
  // One that is disabled place by place may yet get a real one, in a library that is opened later.
  if (host_places(entry).empty() &&
      (places.size() == 1 || (!places.empty() && !entry.places.empty()))) {
    debuggee_.ask(fmt::format("-break-disable {}", entry.number));
    entry.is_on_host = false;
  }
}

bool Breakpoints::is_host_code(Entry& entry, const Field& place) {
  const std::string& address = place["addr"].text;
  const std::string& function = entry.location.function;
  const std::string symbol =
      console_text(debuggee_.ask(as_console_command("info symbol " + address)));
  if (const size_t at = symbol.find(" of /"); at != symbol.npos) {
    const std::string file = stripped(symbol.substr(at + 4));
    // A full name, such as "cudaMalloc", is meant wherever it is.
    if (is_heddles(file) && !function.empty() && !has_platform) {
      return function != "main" && symbol.starts_with(function) &&
             contains(" (<", symbol.substr(function.size(), 1));
    }
    if (entry.places.empty() && place.has("line")) {
      index_.add_file(file);
      entry.places = index_.find(entry.location);
    }
  }
  // nvcc gives each __device__ function a host body with one variable of this name.
  const Record scope = debuggee_.ask(as_console_command("info scope *" + address));
  if (contains(console_text(scope), "Symbol ___ ")) return false;
  if (entry.places.empty()) return true;

  const auto is_same_line = [&](const Place& own) { return own.line == place["line"].number(); };
  if (function.empty() && entry.location.line != place["line"].number() &&
      std::none_of(entry.places.begin(), entry.places.end(), is_same_line)) {
    return false;
  }
  const std::string code =
      line_of(debuggee_.ask(fmt::format("-data-disassemble -a {} -- 0", address)));
  return !contains(code, "device_stub_") && !contains(code, "__cudaPopCallConfiguration");
}

void Breakpoints::check_places() {
  for (const uint32_t number : numbers_in({})) {
    Entry& entry = at(number);
    if (!entry.is_on_host) continue;
    const size_t known = entry.verdicts.size();
    if (known == 0 && entry.places.empty() && !entry.is_for_host_alone)
      entry.places = index_.find(entry.location);
    choose_side(entry);
    if (is_loading || entry.verdicts.size() != known) announce("modified", number);
  }
}

bool Breakpoints::is_false_hit(const Record& stop) const {
  const auto entry = entries_.find(stop["bkptno"].number());
  if (entry == entries_.end()) return false;
  const auto verdict = entry->second.verdicts.find(stop["frame"]["addr"].text);
  return verdict != entry->second.verdicts.end() && !verdict->second;
}

}  // namespace heddle::debug
