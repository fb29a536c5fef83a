#include "sc_models/checks/checked_launch.h"

#include <fmt/format.h>

#include "ptx_frontend/exec/fault_text.h"

namespace heddle::checks {

CheckedLaunch::CheckedLaunch(ptx::Grid& grid, std::shared_ptr<const CheckedKernel> checked,
                             Allocations& global_memory, Findings& findings, Announcer announce)
    : kernel(grid.kernel()),
      code(*kernel.code),
      launch(grid.launch()),
      facts(checked->facts.ops),
      places(checked->places),
      allocations(global_memory),
      objects(kernel, launch, checked->facts, allocations),
      watching_(grid.state().watching),
      checked_(std::move(checked)),
      findings_(findings),
      announce_(std::move(announce)) {}

void CheckedLaunch::add(std::unique_ptr<ptx::Watcher> watcher) {
  watching_.add(*watchers_.emplace_back(std::move(watcher)), code);
}

const Frame* CheckedLaunch::frame_at(const ptx::Warp& warp, const ptx::Op& op) {
  if (warp.running().op == &op) return warp.running().frame;
  for (const ptx::Warp::Path& path : warp.paths().blocked) {
    if (path.op == &op) return path.frame;
  }
  return nullptr;
}

Site CheckedLaunch::site_of(const ptx::Warp& warp, const ptx::Op& op, unsigned lane) const {
  const ptx::Context& context = warp.context();
  return {context.placement->block, context.warp_index * ptx::kLanes + lane,
          places.users_position(position_of(op), frame_at(warp, op))};
}

std::string CheckedLaunch::describe(const Site& site) const {
  return fmt::format("at {} by block ({}), thread ({})", places.text(site.position),
                     fmt::join(ptx::coordinates(site.block, launch.grid), ","),
                     fmt::join(ptx::coordinates(site.thread, launch.block), ","));
}

std::string CheckedLaunch::describe(ptx::AccessKind kind, uint64_t bytes, ptx::Space space) {
  constexpr std::array kNames = {"read", "write", "atomic"};
  return fmt::format("{} of {} of {} memory", kNames[static_cast<size_t>(kind)],
                     counted(bytes, "byte"), full_name_of(space));
}

uint64_t& CheckedLaunch::tally(const Key& key) {
  uint64_t*& known = tallies_[key];
  if (known != nullptr) return *known;
  const auto& [problem, position, other_position] = key;
  const auto [first, second] = std::minmax(position, other_position);
  std::string lines = places.text(first);
  if (const std::string other = places.text(second); other != lines) lines += " and " + other;
  known = &findings_.tally(fmt::format("{} at {}, in {}", problem, lines, ptx::describe(kernel)));
  return *known;
}

void CheckedLaunch::publish(const char* problem, const Site& site, const std::string& details) {
  std::string text = fmt::format("{} in {}\n  ", problem, ptx::describe(kernel));
  for (const char c : details) text += c == '\n' ? "\n  " : std::string(1, c);
  findings_.print(text);
  announce_(site, text);
}

}  // namespace heddle::checks
