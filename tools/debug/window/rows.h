// Joins pieces into rows, and puts those in order.
#pragma once

#include <bitset>
#include <optional>

#include "tools/debug/window/pieces.h"

namespace heddle::debug::window {

// What the user has chosen to see.
struct View {
  std::bitset<kColumns> shown;
  std::optional<Column> sort;
  bool descending = false;
  std::optional<Column> group;  // It parts rows even when it is hidden.
  bool only_flagged = false;
  bool collapsed = false;  // All groups, but for those whose keys are in `toggled`.
  std::set<std::string> toggled;

  bool parts_by(Column column) const { return shown[column] || group == column; }
  bool operator==(const View&) const = default;
};

struct Tally {
  uint64_t threads = 0;
  uint64_t flagged = 0;
  uint64_t frozen = 0;
  uint64_t complete = 0;

  void add(const Tally& other, uint64_t times);
  bool operator==(const Tally&) const = default;
};

// A row or, where the view parts blocks, one for each of a range of blocks that are alike.
struct Row {
  Cells cells;
  uint64_t repeats = 1;
  Tally tally;  // Of one repeat.
  ThreadId first;
  std::vector<const Piece*> pieces;
};

// A row never has threads of two kernels. The current thread's block must be in pieces of its own.
// The order is by group, by the sorting column, and then by the first thread.
std::vector<Row> rows_of(const std::vector<Piece>& pieces, const CellCodes& codes, const View& view,
                         const std::optional<ThreadId>& current);

// What rows are compared by. Blocks of two kernels are never equal.
std::pair<uint64_t, uint64_t> order_in(const Row& row, std::optional<Column> column);

// The first of the threads in the range's first block.
ThreadId first_of(const ThreadRange& threads);

}  // namespace heddle::debug::window
