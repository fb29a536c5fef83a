#include "tools/debug/session/breakpoints.h"

#include <algorithm>

#include "ptx_frontend/debug/inspect.h"

namespace heddle::debug {

Breakpoints::Breakpoints(Debuggee& debuggee, Output& output, std::function<void()> changed)
    : debuggee_(debuggee), output_(output), changed_(std::move(changed)) {}

Breakpoints::Entry& Breakpoints::at(uint64_t number) {
  if (number > last_number_ || !entries_.contains(number)) fail("No breakpoint number {}.", number);
  return entries_.at(number);
}

std::vector<uint32_t> Breakpoints::numbers_in(const Words& words) const {
  std::vector<uint32_t> numbers;
  const auto add_range = [&](uint64_t first, uint64_t last) {
    for (const auto& [number, entry] : entries_) {
      const bool is_new = std::find(numbers.begin(), numbers.end(), number) == numbers.end();
      if (number >= first && number <= last && is_new) numbers.push_back(number);
    }
  };
  if (words.empty()) add_range(0, last_number_);
  for (const std::string& word : words) {
    const size_t dash = word.find('-');
    const uint64_t first = word == "$bpnum" ? last_number_ : number_from(word.substr(0, dash));
    if (dash == word.npos && (first > last_number_ || !entries_.contains(first)))
      fail("No breakpoint number {}.", first);
    add_range(first, dash == word.npos ? first : number_from(word.substr(dash + 1)));
  }
  return numbers;
}

std::vector<Breakpoint> Breakpoints::for_device() const {
  std::vector<Breakpoint> wanted;
  for (const auto& [number, entry] : entries_) {
    if (!entry.is_on_device || entry.is_for_host_alone) continue;
    wanted.push_back(static_cast<const Breakpoint&>(entry));
    wanted.back().enabled = entry.enabled && entry.is_device_place_enabled;
  }
  return wanted;
}

Breakpoints::Entry& Breakpoints::reserve() {
  if (debuggee_.has_gdb()) {
    const Record result = checked(debuggee_.ask("-break-insert -f -d heddle_device_code"));
    last_number_ = result["bkpt"]["number"].number();
  } else {
    ++last_number_;
  }
  Entry& entry = entries_[last_number_];
  entry.number = last_number_;
  return entry;
}

uint32_t Breakpoints::insert(const BreakpointRequest& request) {
  const bool asks_gdb = debuggee_.has_gdb() && !request.for_gdb.empty();
  if (!asks_gdb && !request.location) fail("No device code is at {}.", request.text);
  const std::vector<Place> places =
      request.location ? index_.find(*request.location) : std::vector<Place>();
  if (asks_gdb) {
    const Record result = checked(debuggee_.ask(fmt::format(
        "-break-insert {} {} {} {}", request.may_be_pending || !places.empty() ? "-f" : "",
        request.is_temporary ? "-t" : "", request.gdb_flags, request.for_gdb)));
    last_number_ = result["bkpt"]["number"].number();
    entries_[last_number_].host = result["bkpt"];
  }
  Entry& entry = asks_gdb ? entries_[last_number_] : reserve();
  const uint32_t number = entry.number = last_number_;
  entry.text = request.text;
  entry.location = request.location.value_or(Location());
  entry.is_temporary = request.is_temporary;
  entry.is_on_host = asks_gdb;
  entry.is_on_device = request.location.has_value();
  entry.places = places;
  entry.message = request.message;
  entry.is_for_host_alone = request.is_for_host_alone;
  try {
    choose_side(entry);
    if (request.is_for_host_alone && !entry.is_on_host)
      throw Error("Device threads have no thread numbers. Use a condition on threadIdx.");
    if (request.is_for_host_alone) entry.places.clear();
    if (!request.condition.empty())
      set_condition(number, request.condition, request.forces_condition);
    if (request.ignore_count > 0) ignore(number, request.ignore_count);
    if (!request.is_enabled) enable(number, false);
    changed_();
    read_device();
  } catch (const Error&) {
    remove(number);
    throw;
  }
  return number;
}

uint32_t Breakpoints::watch(WatchKind kind, const std::string& text, const std::string& expression,
                            const Focus& focus) {
  Device* const device = debuggee_.device();
  if (device == nullptr) throw Error("Device memory can be watched only once a GPU is in use.");
  device->evaluate(focus, expression, 0);  // A mistake is to use up no number.
  Entry& entry = reserve();
  entry.text = text;
  entry.watch = kind;
  try {
    device->watch(entry.number, kind, expression, focus);
  } catch (const Error&) {
    remove(entry.number);
    throw;
  }
  entry.is_on_device = true;
  changed_();
  return entry.number;
}

void Breakpoints::tell_gdb(const Entry& entry, std::string_view command, std::string_view rest) {
  if (entry.is_on_host)
    checked(debuggee_.ask(fmt::format("{} {} {}", command, entry.number, rest)));
}

void Breakpoints::remove(uint32_t number) {
  const bool is_on_host = at(number).is_on_host;
  entries_.erase(number);
  const std::string command = fmt::format("-break-delete {}", number);
  is_on_host ? debuggee_.ask(command) : debuggee_.ask_aside(command);
  changed_();
}

void Breakpoints::enable(uint32_t number, bool is_enabled) {
  tell_gdb(at(number), is_enabled ? "-break-enable" : "-break-disable");
  at(number).enabled = is_enabled;
  changed_();
}

void Breakpoints::enable_place(uint32_t number, uint64_t place, bool is_enabled) {
  Entry& entry = at(number);
  const Fields hosts = host_places(entry);
  if (place == 0 || place > entry.places.size() + hosts.size())
    fail("Bad breakpoint location number '{}'", place);
  if (entry.places.size() + hosts.size() == 1) return enable(number, is_enabled);
  if (place <= entry.places.size()) {
    if (entry.places.size() > 1)
      throw Error("A breakpoint's places in device code are enabled and disabled together.");
    entry.is_device_place_enabled = is_enabled;
  } else {
    const std::string& own = hosts[place - 1 - entry.places.size()]["number"].text;
    checked(debuggee_.ask(fmt::format("-break-{} {}{}", is_enabled ? "enable" : "disable", own,
                                      contains(own, ".") ? "" : ".1")));
    read_host();
  }
  changed_();
}

void Breakpoints::set_condition(uint32_t number, const std::string& condition, bool forces) {
  Entry& entry = at(number);
  // While it may yet prove to be the device's, GDB's opinion of the names does not count.
  const bool is_surely_hosts = entry.is_on_host && entry.places.empty() &&
                               (!entry.is_on_device || !host_places(entry).empty());
  bool device_understands = true;
  try {
    if (!condition.empty()) const Expression parsed(condition);
  } catch (const Error& error) {
    if (!entry.is_on_host || !entry.places.empty()) throw;
    device_understands = false;
    if (!is_surely_hosts)
      output_.warn(
          fmt::format("warning: breakpoint {} is for host code only: {}", number, error.what()));
  }
  tell_gdb(entry, forces || !is_surely_hosts ? "-break-condition --force" : "-break-condition",
           condition.empty() ? "" : c_quoted(condition));
  entry.condition = condition;
  const Location& location = entry.location;
  entry.is_on_device = device_understands && (entry.watch || location.line != 0 ||
                                              !location.function.empty() || location.pc != 0);
  changed_();
}

void Breakpoints::ignore(uint32_t number, uint64_t count) {
  Entry& entry = at(number);
  tell_gdb(entry, "-break-after", std::to_string(count));
  read_device();
  entry.ignore_count = entry.device_hits + count;
  changed_();
}

void Breakpoints::follow(const Record& notice) {
  const Field& host = notice["bkpt"];
  const uint32_t number = std::max(host["number"].number(), notice["id"].number());
  if (notice.name == "breakpoint-created") {
    Entry& entry = entries_[number];
    entry.number = last_number_ = number;
    entry.is_on_host = true;
  }
  const auto found = entries_.find(number);
  if (found == entries_.end() || !found->second.is_on_host) return;
  const bool is_same = notice.name == "breakpoint-modified" &&
                       found->second.enabled == (host["enabled"].text == "y");
  if (notice.name == "breakpoint-deleted") {
    entries_.erase(found);
  } else {
    found->second.host = host;
    found->second.enabled = host["enabled"].text == "y";
    found->second.condition =
        found->second.is_on_device ? found->second.condition : host["cond"].text;
  }
  if (is_loading && notice.name == "breakpoint-modified") return;
  announce(notice.name.substr(notice.name.find('-') + 1), number);
  if (!is_same) changed_();
}

void Breakpoints::read_host() {
  const Record list = debuggee_.ask("-break-list");
  for (const Field& host : list["BreakpointTable"]["body"].items) {
    const uint32_t number = host["number"].number();
    if (number > last_number_) {
      Entry& entry = entries_[number];
      entry.number = last_number_ = number;
      entry.is_on_host = true;
    }
    if (entries_.contains(number)) entries_[number].host = host;
  }
}

void Breakpoints::read_device() {
  Device* const device = debuggee_.device();
  if (device == nullptr) return;
  for (BreakpointState& state : device->breakpoints()) {
    const auto found = entries_.find(state.number);
    if (found == entries_.end()) continue;
    Entry& entry = found->second;
    entry.device_hits = state.hits;
    if (state.places.empty()) continue;
    const bool is_news = entry.places.empty();
    entry.places = std::move(state.places);
    if (!is_news) continue;
    entry.verdicts.clear();
    choose_side(entry);
  }
}

void Breakpoints::take_counts(const std::vector<BreakpointState>& states) {
  for (const BreakpointState& state : states) {
    const auto found = entries_.find(state.number);
    if (found != entries_.end())
      found->second.device_hits = std::max(found->second.device_hits, state.hits);
  }
}

void Breakpoints::forget_run() {
  for (const uint32_t number : numbers_in({})) {
    Entry& entry = at(number);
    entry.ignore_count -= std::min(entry.ignore_count, std::exchange(entry.device_hits, 0));
    entry.verdicts.clear();
    if (!entry.watch) continue;
    remove(number);
    announce("deleted", number);
  }
  changed_();
}

}  // namespace heddle::debug
