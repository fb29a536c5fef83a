// Cuts a snapshot into sets of threads that are alike, without going through the threads.
#pragma once

#include <set>

#include "tools/debug/window/cells.h"

namespace heddle::debug::window {

using BlockId = std::pair<uint64_t, uint64_t>;  // A kernel's number, and the block's.

// Its threads agree in every column but the block, whose cell holds the first. Two pieces have
// either the same blocks or none in common.
struct Piece {
  ThreadRange threads;
  Cells cells;
};

// Each block of `apart` shares its pieces with no other. Throws Error if there are too many
// threads.
std::vector<Piece> pieces_of(const Snapshot& snapshot, const CellCodes& codes,
                             const ThreadSet& flags, const std::set<BlockId>& apart);

}  // namespace heddle::debug::window
