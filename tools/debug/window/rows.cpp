#include "tools/debug/window/rows.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace heddle::debug::window {
namespace {

auto order_of(const ThreadId& id) { return std::tuple(id.kernel, id.block, id.thread); }

bool holds(const ThreadRange& range, const ThreadId& id) {
  return range.kernel == id.kernel && range.first_block <= id.block && id.block < range.end_block &&
         (range.lanes.at(id.thread / 32) >> id.thread % 32 & 1) != 0;
}

Tally tally_of_one_block(const Piece& piece) {
  uint64_t threads = 0;
  for (const uint32_t lanes : piece.threads.lanes) threads += std::popcount(lanes);
  return {threads, piece.cells[kFlag] == kMarked ? threads : 0,
          piece.cells[kFrozen] == kMarked ? threads : 0,
          piece.cells[kStatus] == kComplete ? threads : 0};
}

bool comes_before(const Row& a, const Row& b, const View& view) {
  for (const std::optional<Column>& column : {view.group, view.sort}) {
    const auto left = order_in(a, column);
    const auto right = order_in(b, column);
    if (left != right) return view.descending && column == view.sort ? right < left : left < right;
  }
  return order_of(a.first) < order_of(b.first);
}

}  // namespace

void Tally::add(const Tally& other, uint64_t times) {
  threads += other.threads * times;
  flagged += other.flagged * times;
  frozen += other.frozen * times;
  complete += other.complete * times;
}

std::pair<uint64_t, uint64_t> order_in(const Row& row, std::optional<Column> column) {
  if (!column) return {};
  return {*column == kBlock && row.cells[kBlock] != kBlank ? row.cells[kKernel] : 0,
          row.cells[*column]};
}

ThreadId first_of(const ThreadRange& threads) {
  uint32_t warp = 0;
  while (threads.lanes.at(warp) == 0) ++warp;
  return {threads.kernel, threads.first_block, warp * 32 + std::countr_zero(threads.lanes[warp])};
}

std::vector<Row> rows_of(const std::vector<Piece>& pieces, const CellCodes& codes, const View& view,
                         const std::optional<ThreadId>& current) {
  std::vector<Row> rows;
  std::map<Cells, size_t> index_by_cells;
  for (const Piece& piece : pieces) {
    if (view.only_flagged && piece.cells[kFlag] != kMarked) continue;
    Cells cells = piece.cells;
    for (uint8_t column = 0; column < kColumns; ++column)
      if (column != kKernel && !view.parts_by(Column(column))) cells[column] = kBlank;
    const ThreadId first = first_of(piece.threads);
    const auto [entry, is_new] = index_by_cells.try_emplace(cells, rows.size());
    if (is_new) rows.push_back({.cells = cells, .first = first});

    Row& row = rows[entry->second];
    const uint64_t blocks = piece.threads.end_block - piece.threads.first_block;
    if (view.parts_by(kBlock)) row.repeats = blocks;
    row.tally.add(tally_of_one_block(piece), blocks / row.repeats);
    if (order_of(first) < order_of(row.first)) row.first = first;
    if (current && holds(piece.threads, *current)) row.cells[kCurrent] = kMarked;
    row.pieces.push_back(&piece);
  }
  for (Row& row : rows) {
    row.cells[kCount] = row.tally.threads;
    row.cells[kFirstThread] = codes.first_thread(row.first);
  }
  std::sort(rows.begin(), rows.end(),
            [&](const Row& a, const Row& b) { return comes_before(a, b, view); });
  return rows;
}

}  // namespace heddle::debug::window
