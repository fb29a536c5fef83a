#include "sc_models/checks/checks.h"

#include <fmt/core.h>

#include "sc_models/checks/checked_launch.h"

namespace heddle::checks {

Checks::Checks(Probes& probes, Selection selection, ptx::VectorTarget target,
               Findings::Printer print)
    : probes_(probes), selection_(selection), target_(target), findings_(std::move(print)) {
  subscriptions_.add(probes.allocation, this, &Checks::note);
  subscriptions_.add(probes.kernel_launched, this, &Checks::start);
  subscriptions_.add(probes.kernel_ended, this, &Checks::end);
  subscriptions_.add(probes.command_ended, [this](const CommandEvent& command) {
    allocations_.apply(command.opcode, command.packet);
  });
}

Checks::~Checks() = default;

void Checks::note(const AllocationEvent& event) {
  if (event.is_reset) {
    warn_of_leaks();
    allocations_.clear();
    has_faulted_ = false;
  } else if (event.kind != HEDDLE_NOTE_FREED || latest_launch_ == 0) {
    allocations_.apply(event, "by the host before the first launch");
  } else {
    allocations_.apply(event, fmt::format("by the host after launch {}, of {}", latest_launch_,
                                          ptx::demangled(latest_kernel_)));
  }
}

std::shared_ptr<const CheckedKernel> Checks::study(const ptx::Kernel& kernel) {
  Known& known = kernels_[kernel.code.get()];
  // A kernel may lie where one of an unloaded module did.
  if (known.code.expired()) known = {kernel.code, std::make_shared<CheckedKernel>(kernel, target_)};
  return known.checked;
}

void Checks::start(const KernelEvent& event) {
  latest_launch_ = event.statistics.launch;
  latest_kernel_ = event.statistics.name;
  const auto announce = [this, &grid = event.grid](const Site& site, const std::string& text) {
    probes_.found({grid, site.block, site.thread, text});
  };
  CheckedLaunch& launch =
      *(launches_[&event.grid] = std::make_unique<CheckedLaunch>(
            event.grid, study(event.grid.kernel()), allocations_, findings_, announce));
  launch.add(make_heap_watcher(launch, selection_.memory));
  if (selection_.memory) launch.add(make_memory_check(launch));
  if (selection_.race) launch.add(make_race_check(launch));
  if (selection_.init) launch.add(make_init_check(launch));
  if (selection_.sync) launch.add(make_sync_check(launch));
}

void Checks::end(const KernelEvent& event) {
  // The blocks of a kernel that has stalled outlive it, and may still tell their watchers.
  if (event.statistics.completed) launches_.erase(&event.grid);
  has_faulted_ = has_faulted_ || !event.statistics.completed;
}

void Checks::warn_of_leaks() {
  if (selection_.memory && !has_faulted_) findings_.warn_of_leaks(allocations_);
}

void Checks::summarise() {
  warn_of_leaks();
  findings_.summarise();
}

}  // namespace heddle::checks
