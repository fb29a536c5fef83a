#include "sc_models/debugger/watchpoints.h"

#include <fmt/format.h>

namespace heddle::debug {
namespace {

using ptx::AccessKind;
using ptx::Space;

constexpr uint64_t kMaxWatchedBytes = 1 << 20;

bool catches(WatchKind kind, AccessKind access) {
  return kind == WatchKind::kAccess || access == AccessKind::kAtomic ||
         (kind == WatchKind::kRead) == (access == AccessKind::kLoad);
}

}  // namespace

void Watchpoints::add(uint32_t number, WatchKind kind, const Expression::Object& object,
                      uint32_t gpu, const Focus& focus, const Viewpoint& viewpoint) {
  if (object.bytes > kMaxWatchedBytes) throw Error("A watchpoint covers at most 1 MiB.");
  const Space space = ptx::space_of_generic(object.address);
  Watch watch = {kind, object, Expression(object.expression), gpu, space, focus.thread};
  watch.seen = read(watch, viewpoint);
  watches_.insert_or_assign(number, std::move(watch));
}

void Watchpoints::drop_unlisted() {
  std::erase_if(watches_,
                [this](const auto& entry) { return !triggers_.all().contains(entry.first); });
}

Triggers::Trigger* Watchpoints::trigger_of(uint32_t number) {
  const auto entry = triggers_.all().find(number);
  return entry != triggers_.all().end() && entry->second.wanted.enabled ? &entry->second : nullptr;
}

bool Watchpoints::is_in_reach(const Watch& watch, const RunningKernel& kernel,
                              const ThreadId& thread) {
  if (watch.space == Space::kGlobal) return watch.gpu == kernel.gpu.number;
  if (watch.space == Space::kLocal) return thread == watch.owner;
  return thread.kernel == watch.owner.kernel && thread.block == watch.owner.block;
}

Watchpoints::Reading Watchpoints::read(const Watch& watch, const Viewpoint& viewpoint) {
  Reading reading = {std::vector<uint8_t>(watch.object.bytes)};
  viewpoint.memory.read(watch.object.address, reading.bytes);
  try {
    reading.text = watch.value.evaluate(viewpoint).text;
  } catch (const Error&) {
    // This kernel does not know the type.
    reading.text = fmt::format(
        "{{{:#04x}}}",
        fmt::join(std::span(reading.bytes).first(std::min<size_t>(reading.bytes.size(), 200)),
                  ", "));
  }
  return reading;
}

void Watchpoints::note(RunningKernel& kernel, const ptx::Warp& warp,
                       std::span<const ptx::Touch> touches) {
  for (auto& [number, watch] : watches_) {
    if (trigger_of(number) == nullptr) continue;
    const uint64_t start = watch.object.address;
    std::optional<ThreadId> toucher;
    for (const ptx::Touch& touch : touches) {
      for (ptx::LaneMask rest = catches(watch.kind, touch.access.kind) ? touch.lanes : 0; rest != 0;
           rest &= rest - 1) {
        const unsigned lane = std::countr_zero(rest);
        const uint64_t address = touch.addresses[lane];
        if (address >= start + watch.object.bytes || start >= address + touch.bytes_of(lane))
          continue;
        // Of the stores to one address, the last lane's stays.
        const ThreadId thread = kernel.thread_at(warp, lane);
        if (is_in_reach(watch, kernel, thread) &&
            (!toucher || touch.access.kind == AccessKind::kStore))
          toucher = thread;
      }
    }
    if (!toucher) continue;
    try {
      GlobalMemory global(kernel.gpu.access);
      ThreadView view(kernel, *toucher, global);
      watch.seen = read(watch, view.viewpoint());  // The host may have changed it.
      watch.touched_in = &kernel;
      watch.toucher = *toucher;
    } catch (const Error&) {
      // The memory has been freed, so the access faults.
    }
  }
}

std::optional<Event> Watchpoints::judge(RunningKernel& kernel, const ThreadId& thread) {
  for (auto& [number, watch] : watches_) {
    RunningKernel* const touched_in = std::exchange(watch.touched_in, nullptr);
    // At cycle level, an asynchronous copy changes shared memory long after its instruction.
    const bool may_have_changed = kernel.is_timed && watch.space == Space::kShared &&
                                  watch.kind != WatchKind::kRead &&
                                  is_in_reach(watch, kernel, thread);
    if (touched_in == nullptr && !may_have_changed) continue;
    RunningKernel& owner = touched_in != nullptr ? *touched_in : kernel;
    Event event = {
        Event::kWatchpoint, {true, touched_in != nullptr ? watch.toucher : thread}, {number}};
    GlobalMemory global(owner.gpu.access);
    ThreadView view(owner, event.focus.thread, global);
    std::vector<uint8_t> bytes(watch.object.bytes);
    view.read(watch.object.address, bytes);
    if (bytes != watch.seen.bytes) {
      event.old_value = std::exchange(watch.seen, read(watch, view.viewpoint())).text;
    } else if (watch.kind == WatchKind::kWrite || touched_in == nullptr) {
      continue;
    }
    event.new_value = watch.seen.text;
    event.focus.frame = view.first_own_frame();
    Triggers::Trigger* const trigger = trigger_of(number);
    if (trigger != nullptr &&
        Triggers::holds(*trigger, view.viewpoint(event.focus.frame), event.text) &&
        Triggers::count_hit(*trigger))
      return event;
  }
  return std::nullopt;
}

std::optional<Event> Watchpoints::expire(uint64_t kernel, std::optional<uint64_t> block) {
  for (auto& [number, watch] : watches_) {
    const auto has_ended = [&](const ThreadId& thread) {
      return thread.kernel == kernel && thread.block == block.value_or(thread.block);
    };
    if (has_ended(watch.toucher)) watch.touched_in = nullptr;
    if (watch.space == Space::kGlobal || !has_ended(watch.owner)) continue;
    Event event = {.kind = Event::kWatchpointEnded, .breakpoints = {number}};
    watches_.erase(event.breakpoints[0]);
    return event;
  }
  return std::nullopt;
}

}  // namespace heddle::debug
