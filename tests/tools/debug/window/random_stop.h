// A random snapshot, and beside it what each of its threads should show.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <random>

#include "tools/debug/window/cells.h"

namespace heddle::debug::window {

class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  uint32_t below(uint64_t end) { return engine_() % end; }
  bool flip() { return below(2) == 0; }

  ThreadRange range_in(const KernelState& kernel) {
    const uint64_t first = below(volume(kernel.grid));
    ThreadRange range{kernel.number, first, first + 1 + below(12)};
    for (uint32_t& lanes : range.lanes) lanes = flip() ? ~0u : flip() ? 0 : below(1ull << 32);
    return range;
  }

 private:
  std::mt19937 engine_;
};

struct PlainCell {
  std::string text;
  std::string order = "~";  // Sorts as the cell should. Empty cells come last.
};

inline PlainCell number_cell(uint64_t n) { return {std::to_string(n), fmt::format("{:020}", n)}; }
inline PlainCell mark_cell(bool is_set) { return is_set ? PlainCell{"yes", ""} : PlainCell{}; }

struct PlainThread {
  ThreadId id;
  std::array<PlainCell, kColumns> cells;
};

class RandomStop {
 public:
  static constexpr uint32_t kMostThreads = 96;

  explicit RandomStop(Random& random) : random_(random) {
    for (uint64_t pc = 0; pc < kPlaces; ++pc) {
      snapshot.places[pc] = {.function = random.flip() ? "outer" : "inner",
                             .file = random.flip() ? "/b/one.cu" : "/a/two.cu",
                             .line = 9 + random.below(3)};
    }
    for (uint64_t number = random.below(2); number < 4; number += 2 + random.below(3))
      add_kernel(number);
    if (random.below(8) != 0) current = threads[random.below(threads.size())].id;
  }

  Snapshot snapshot;
  ThreadSet flags;
  std::optional<ThreadId> current;
  std::vector<PlainThread> threads;  // In order.

 private:
  static constexpr uint64_t kPlaces = 6;

  static PlainCell point_cell(uint64_t index, const ptx::Dim3& size) {
    const uint64_t z = index / (size[0] * size[1]);
    const uint64_t y = index % (size[0] * size[1]) / size[0];
    const uint64_t x = index % size[0];
    return {fmt::format("({},{},{})", x, y, z), fmt::format("{:04}{:04}{:04}", z, y, x)};
  }

  static bool any_holds(const std::vector<ThreadRange>& ranges, const ThreadId& id) {
    for (const ThreadRange& range : ranges) {
      if (range.kernel == id.kernel && range.first_block <= id.block &&
          id.block < range.end_block && (range.lanes[id.thread / 32] >> id.thread % 32 & 1) != 0)
        return true;
    }
    return false;
  }

  void add_kernel(uint64_t number) {
    KernelState& kernel = snapshot.kernels.emplace_back(
        KernelState{.number = number,
                    .name = "k",
                    .grid = {1 + random_.below(4), 1 + random_.below(3), 1 + random_.below(2)},
                    .block = {1 + random_.below(16), 1 + random_.below(3), 1 + random_.below(2)},
                    .entry_pc = random_.below(kPlaces)});
    for (uint32_t i = random_.below(3); i > 0; --i) {
      flagged_.push_back(random_.range_in(kernel));
      flags.add(flagged_.back());
      snapshot.frozen.push_back(random_.range_in(kernel));
    }
    uint32_t kind = 0;
    for (uint64_t block = 0; block < volume(kernel.grid); ++block) {
      if (block == 0 || random_.below(4) == 0) kind = random_.below(3);
      if (kind == 0) {
        add_resident(kernel, block);
        continue;
      }
      if (kind == 1 && (kernel.complete.empty() || kernel.complete.back().second != block))
        kernel.complete.emplace_back(block, block);
      if (kind == 1) ++kernel.complete.back().second;
      for (uint32_t thread = 0; thread < volume(kernel.block); ++thread)
        add_thread({number, block, thread}, kind == 1 ? kComplete : kNotStarted, kernel.entry_pc);
    }
  }

  void add_resident(KernelState& kernel, uint64_t number) {
    ResidentBlock& block = kernel.resident.emplace_back(ResidentBlock{number, random_.below(12)});
    for (uint32_t thread = 0; thread < volume(kernel.block); ++thread) {
      if (thread % 32 == 0) block.warps.push_back({random_.below(12)});
      WarpState& warp = block.warps.back();
      if (thread % 32 == 0 || random_.below(16) == 0)
        warp.paths.push_back({0, random_.below(kPlaces), PathState::Status(random_.below(3))});
      PathState& path = warp.paths[random_.below(warp.paths.size())];
      const bool has_exited = random_.below(20) == 0;
      if (!has_exited) path.lanes |= 1u << thread % 32;
      const Status status = std::array{kActive, kDiverged, kBlocked}[path.status];
      add_thread({kernel.number, number, thread}, has_exited ? kComplete : status, path.pc);
      threads.back().cells[kSm] = number_cell(block.sm);
      threads.back().cells[kWarp] = number_cell(warp.slot);
    }
  }

  void add_thread(const ThreadId& id, Status status, uint64_t pc) {
    const KernelState& kernel = snapshot.kernels.back();
    auto& cells = threads.emplace_back(PlainThread{id}).cells;
    cells[kFlag] = mark_cell(any_holds(flagged_, id));
    cells[kFrozen] = mark_cell(status != kComplete && any_holds(snapshot.frozen, id));
    cells[kStatus] = {
        std::array{"Active", "Diverged", "Blocked", "Not started", "Complete"}[status],
        std::to_string(status)};
    cells[kKernel] = {fmt::format("{} k", id.kernel), std::to_string(id.kernel)};
    cells[kBlock] = point_cell(id.block, kernel.grid);
    cells[kBlock].order.insert(0, cells[kKernel].order);
    cells[kFirstThread] = point_cell(id.thread, kernel.block);
    if (status == kComplete) return;
    const Place& place = snapshot.places[pc];
    cells[kLine] = {fmt::format("{}:{}", place.file, place.line),
                    fmt::format("{}{:09}", place.file, place.line)};
    cells[kAddress] = {fmt::format("0x{}", pc), std::to_string(pc)};
    cells[kLocation] = {place.function, place.function};
  }

  Random& random_;
  std::vector<ThreadRange> flagged_;
};

}  // namespace heddle::debug::window
