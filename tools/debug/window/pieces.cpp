#include "tools/debug/window/pieces.h"

#include <algorithm>

namespace heddle::debug::window {
namespace {

// The page counts threads and lines in doubles.
constexpr double kMostThreads = 1e15;

BlockLanes lanes_of_block(uint64_t threads) {
  BlockLanes lanes{};
  for (uint64_t warp = 0; warp * 32 < threads; ++warp)
    lanes.at(warp) = threads - warp * 32 >= 32 ? ~0u : (1u << threads % 32) - 1;
  return lanes;
}

Status status_of(const PathState& path) {
  if (path.status == PathState::kActive) return kActive;
  return path.status == PathState::kDiverged ? kDiverged : kBlocked;
}

class Cutter {
 public:
  Cutter(const Snapshot& snapshot, const CellCodes& codes, const ThreadSet& flags)
      : codes_(codes), flags_(flags) {
    for (const ThreadRange& range : snapshot.frozen) frozen_.add(range);
  }

  void add_kernel(const KernelState& kernel, const std::set<BlockId>& apart) {
    const BlockLanes all = lanes_of_block(volume(kernel.block));
    auto complete = kernel.complete;
    std::sort(complete.begin(), complete.end());
    auto done = complete.begin();
    auto resident = kernel.resident.begin();
    const std::vector<uint64_t> cuts = cuts_in(kernel, apart);
    for (size_t i = 0; i + 1 < cuts.size(); ++i) {
      Piece piece{{kernel.number, cuts[i], cuts[i + 1], all}};
      piece.cells.fill(kBlank);
      piece.cells[kKernel] = kernel.number;
      piece.cells[kBlock] = cuts[i];
      while (done != complete.end() && done->second <= cuts[i]) ++done;
      if (resident != kernel.resident.end() && resident->number == cuts[i]) {
        add_resident(piece, *resident++);
      } else if (done != complete.end() && done->first <= cuts[i]) {
        add(piece, kComplete);
      } else {
        codes_.place(piece.cells, kernel.entry_pc);
        add(piece, kNotStarted);
      }
    }
  }

  std::vector<Piece> take() { return std::move(pieces_); }

 private:
  // In order, each block that may differ from the one before it, and the grid's end.
  std::vector<uint64_t> cuts_in(const KernelState& kernel, const std::set<BlockId>& apart) const {
    const uint64_t blocks = volume(kernel.grid);
    std::set<uint64_t> cuts = {0, blocks};
    const auto cut = [&](uint64_t first, uint64_t end) {
      cuts.insert({std::min(first, blocks), std::min(end, blocks)});
    };
    for (const ResidentBlock& block : kernel.resident) cut(block.number, block.number + 1);
    for (const auto& [first, end] : kernel.complete) cut(first, end);
    for (const auto& [number, block] : apart)
      if (number == kernel.number) cut(block, block + 1);
    for (const ThreadSet* set : {&flags_, &frozen_}) {
      for (const ThreadRange& range : set->ranges())
        if (range.kernel == kernel.number) cut(range.first_block, range.end_block);
    }
    return {cuts.begin(), cuts.end()};
  }

  void add_resident(const Piece& whole, const ResidentBlock& block) {
    for (size_t index = 0; index < block.warps.size(); ++index) {
      Piece exited = whole;
      exited.cells[kSm] = block.sm;
      exited.cells[kWarp] = block.warps[index].slot;
      exited.threads.lanes = {};
      exited.threads.lanes.at(index) = whole.threads.lanes.at(index);
      for (const PathState& path : block.warps[index].paths) {
        Piece piece = exited;
        piece.threads.lanes[index] &= path.lanes;
        exited.threads.lanes[index] &= ~path.lanes;
        codes_.place(piece.cells, path.pc);
        add(piece, status_of(path));
      }
      add(exited, kComplete);
    }
  }

  // Parts the flagged and the frozen threads from the others.
  void add(const Piece& whole, Status status) {
    const ThreadRange& threads = whole.threads;
    const BlockLanes& flagged = flags_.lanes_of(threads.kernel, threads.first_block);
    const BlockLanes frozen =
        status == kComplete ? BlockLanes{} : frozen_.lanes_of(threads.kernel, threads.first_block);
    for (const bool is_flagged : {false, true}) {
      for (const bool is_frozen : {false, true}) {
        BlockLanes lanes = threads.lanes;
        for (size_t warp = 0; warp < lanes.size(); ++warp) {
          lanes[warp] &= is_flagged ? flagged[warp] : ~flagged[warp];
          lanes[warp] &= is_frozen ? frozen[warp] : ~frozen[warp];
        }
        if (lanes == BlockLanes{}) continue;
        Piece& piece = pieces_.emplace_back(whole);
        piece.threads.lanes = lanes;
        piece.cells[kStatus] = status;
        piece.cells[kFlag] = is_flagged ? kMarked : kBlank;
        piece.cells[kFrozen] = is_frozen ? kMarked : kBlank;
      }
    }
  }

  const CellCodes& codes_;
  const ThreadSet& flags_;
  ThreadSet frozen_;
  std::vector<Piece> pieces_;
};

}  // namespace

std::vector<Piece> pieces_of(const Snapshot& snapshot, const CellCodes& codes,
                             const ThreadSet& flags, const std::set<BlockId>& apart) {
  Cutter cutter(snapshot, codes, flags);
  double threads = 0;
  for (const KernelState& kernel : snapshot.kernels) {
    threads += double(volume(kernel.grid)) * double(volume(kernel.block));
    if (threads > kMostThreads) throw Error("The table cannot show more than 10^15 threads.");
    cutter.add_kernel(kernel, apart);
  }
  return cutter.take();
}

}  // namespace heddle::debug::window
