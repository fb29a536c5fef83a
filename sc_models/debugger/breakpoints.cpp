#include "sc_models/debugger/breakpoints.h"

#include <fmt/core.h>

namespace heddle::debug {
namespace {

// A line or a function may begin with the code of a function that it calls.
size_t scope_named(const Symbols& symbols, uint32_t position, const Location& location) {
  const std::vector<Scope>& scopes = symbols.scopes(position);
  const std::string_view function =
      std::string_view(location.function).substr(0, location.function.find_first_of("(<"));
  for (size_t scope = 0; scope < scopes.size(); ++scope) {
    const Place place = symbols.place(position, scope);
    const std::string_view name =
        std::string_view(place.function).substr(0, place.function.find('<'));
    if (function.empty() ? place.line == location.line && place.file.ends_with(location.file)
                         : name.ends_with(function))
      return scope;
  }
  return first_own_scope(scopes);
}

}  // namespace

void Triggers::replace(const std::vector<Breakpoint>& breakpoints) {
  std::map<uint32_t, Trigger> older = std::exchange(triggers_, {});
  for (const Breakpoint& breakpoint : breakpoints) {
    Trigger& same = older[breakpoint.number];
    triggers_[breakpoint.number] = {breakpoint, std::nullopt, same.hits, std::move(same.places)};
  }
}

std::vector<BreakpointState> Triggers::states() const {
  std::vector<BreakpointState> states;
  for (const auto& [number, trigger] : triggers_) {
    states.push_back({number, trigger.hits});
    for (const auto& [pc, place] : trigger.places) states.back().places.push_back(place);
  }
  return states;
}

bool Triggers::take_new_hits() {
  uint64_t hits = 0;
  for (const auto& [number, trigger] : triggers_) hits += trigger.hits;
  return std::exchange(taken_hits_, hits) != hits;
}

bool Triggers::holds(Trigger& trigger, const Viewpoint& viewpoint, std::string& complaint) {
  try {
    if (trigger.wanted.condition.empty()) return true;
    if (!trigger.condition) trigger.condition.emplace(trigger.wanted.condition);
    return trigger.condition->is_true(viewpoint);
  } catch (const Error& error) {
    complaint = fmt::format("Error in testing the condition of breakpoint {}: {}",
                            trigger.wanted.number, error.what());
    return true;
  }
}

BreakpointSites::BreakpointSites(const Symbols& symbols, Triggers& triggers)
    : sites_(symbols.kernel().code->steps.size()) {
  for (auto& [number, trigger] : triggers.all()) {
    const Location& location = trigger.wanted.location;
    if (location.line == 0 && location.function.empty() && location.pc == 0) continue;
    for (const uint32_t position : symbols.find(location)) {
      const size_t scope = scope_named(symbols, position, location);
      trigger.places[symbols.pc_of(position)] = symbols.place(position, scope);
      if (trigger.wanted.enabled) sites_[position].push_back({&trigger, scope});
    }
  }
}

std::optional<Event> BreakpointSites::test(RunningKernel& kernel, ptx::Warp& warp,
                                           uint32_t position, ptx::LaneMask lanes,
                                           unsigned first_lane) const {
  GlobalMemory global(kernel.gpu.access);
  const ThreadPath where = kernel.find(kernel.thread_at(warp, std::countr_zero(lanes)));
  Event event = {.kind = Event::kBreakpoint};
  for (const auto& [trigger, scope] : sites_[position]) {
    for (ptx::LaneMask rest = std::rotr(lanes, first_lane); rest != 0; rest &= rest - 1) {
      const ThreadId thread =
          kernel.thread_at(warp, (first_lane + std::countr_zero(rest)) % ptx::kLanes);
      ThreadView view(kernel, thread, where, global);
      if (!Triggers::holds(*trigger, {view, &view, &kernel.symbols, scope}, event.text)) continue;
      if (!Triggers::count_hit(*trigger)) break;
      if (event.breakpoints.empty()) {
        event.focus = {true, thread};
        kernel.hide_scopes(position, scope);
      }
      event.breakpoints.push_back(trigger->wanted.number);
      break;
    }
  }
  return event.breakpoints.empty() ? std::nullopt : std::optional(std::move(event));
}

}  // namespace heddle::debug
