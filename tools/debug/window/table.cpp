#include "tools/debug/window/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace heddle::debug::window {
namespace {

// Hands on each longest stretch of rows that are alike.
template <class Alike, class Visit>
void for_each_stretch(std::span<const Row> rows, Alike alike, Visit visit) {
  while (!rows.empty()) {
    size_t count = 1;
    while (count < rows.size() && alike(rows.front(), rows[count])) ++count;
    visit(rows.first(count));
    rows = rows.subspan(count);
  }
}

// Those whose lines are unlike their neighbours'.
std::set<BlockId> blocks_apart(const View& view, const std::optional<ThreadId>& current) {
  std::set<BlockId> blocks;
  if (current) blocks.emplace(current->kernel, current->block);
  if (view.group != kBlock) return blocks;
  for (const std::string& key : view.toggled) {
    BlockId block;
    if (std::istringstream(key) >> block.first >> block.second) blocks.insert(block);
  }
  return blocks;
}

void mix(uint64_t& hash, std::initializer_list<uint64_t> values) {
  for (const uint64_t value : values) {
    hash = (hash + value + 1) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
}

}  // namespace

Table::Table(const Snapshot& snapshot, const ThreadSet& flags,
             const std::optional<ThreadId>& current, View view)
    : view_(std::move(view)),
      codes_(snapshot),
      pieces_(pieces_of(snapshot, codes_, flags, blocks_apart(view_, current))),
      rows_(rows_of(pieces_, codes_, view_, current)) {
  for (const Row& row : rows_) tally_.add(row.tally, row.repeats);
  for_each_stretch(
      rows_,
      [&](const Row& a, const Row& b) {
        return order_in(a, view_.group) == order_in(b, view_.group);
      },
      [&](std::span<const Row> rows) { add_group(rows); });
}

void Table::add_group(std::span<const Row> rows) {
  if (!view_.group) return add_rows(rows);
  const bool is_open = !is_collapsed(rows.front().cells);
  if (view_.group == kBlock) {
    add({.rows = rows, .has_heading = true, .has_rows = is_open, .repeats = rows.front().repeats});
  } else {
    add({.rows = rows, .has_heading = true});
    if (is_open) add_rows(rows);
  }
}

// Rows of the same blocks take turns, unless the sorting column keeps them apart.
void Table::add_rows(std::span<const Row> rows) {
  for_each_stretch(
      rows,
      [&](const Row& a, const Row& b) {
        return order_in(a, kBlock) == order_in(b, kBlock) &&
               order_in(a, view_.sort) == order_in(b, view_.sort);
      },
      [&](std::span<const Row> alike) {
        add({.rows = alike, .has_rows = true, .repeats = alike.front().repeats});
      });
}

void Table::add(Run run) {
  run.first_line = size_;
  size_ += run.period() * run.repeats;
  runs_.push_back(run);

  mix(layout_, {run.has_heading, run.has_rows, run.repeats, offset(run, 0), run.rows.size()});
  for (const Row& row : run.rows) {
    mix(layout_, {row.pieces.size()});
    for (const Piece* piece : row.pieces) {
      mix(layout_, {piece->threads.kernel, piece->threads.first_block, piece->threads.end_block});
      for (const uint32_t lanes : piece->threads.lanes) mix(layout_, {lanes});
    }
  }
}

uint64_t Table::offset(const Run& run, uint64_t repeat) const {
  return view_.sort == kBlock && view_.descending ? run.repeats - 1 - repeat : repeat;
}

std::string Table::key_of(const Cells& cells) const {
  if (view_.group == kBlock) return fmt::format("{} {}", cells[kKernel], cells[kBlock]);
  return fmt::format("={}", codes_.text(cells, *view_.group));
}

bool Table::is_collapsed(const Cells& cells) const {
  return view_.collapsed != view_.toggled.contains(key_of(cells));
}

Line Table::line(uint64_t index) const {
  const Run& run = *std::prev(std::partition_point(
      runs_.begin(), runs_.end(), [&](const Run& other) { return other.first_line <= index; }));
  const uint64_t position = (index - run.first_line) % run.period();
  const bool is_heading = run.has_heading && position == 0;
  const std::span<const Row> rows =
      is_heading ? run.rows : run.rows.subspan(position - run.has_heading, 1);
  Cells cells = rows.front().cells;
  cells[kBlock] += offset(run, (index - run.first_line) / run.period());

  Line line;
  for (const Row& row : rows) {
    line.tally.add(row.tally, row.repeats / run.repeats);
    line.is_current |= row.cells[kCurrent] == kMarked;
  }
  for (uint8_t column = 0; column < kColumns; ++column) {
    if (!is_heading || column == view_.group || (column == kKernel && view_.group == kBlock))
      line.cells[column] = codes_.text(cells, Column(column));
  }
  if (is_heading) {
    line.group_key = key_of(cells);
    line.is_collapsed = is_collapsed(cells);
  }
  return line;
}

std::optional<uint64_t> Table::current_line() const {
  std::optional<uint64_t> found;
  for (const Run& run : runs_) {
    for (size_t i = 0; i < run.rows.size(); ++i) {
      if (run.rows[i].cells[kCurrent] == kMarked)
        found = run.first_line + (run.has_rows ? run.has_heading + i : 0);
    }
  }
  return found;
}

std::vector<ThreadRange> Table::threads(const std::vector<LineSpan>& spans,
                                        bool with_complete) const {
  ThreadSet threads;
  // Adds those of `rows` wherever the line at that position of the run's pattern is in the span.
  const auto add_lines = [&](const Run& run, uint64_t position, std::span<const Row> rows,
                             const LineSpan& span) {
    const auto repeats_before = [&](uint64_t line) {
      const uint64_t start = run.first_line + position;
      return line <= start ? 0 : std::min((line - start - 1) / run.period() + 1, run.repeats);
    };
    const uint64_t first = repeats_before(span.first);
    const uint64_t end = repeats_before(span.second);
    if (first >= end) return;
    for (const Row& row : rows) {
      for (const Piece* piece : row.pieces) {
        if (!with_complete && piece->cells[kStatus] == kComplete) continue;
        ThreadRange range = piece->threads;
        if (run.repeats > 1) {
          range.first_block += std::min(offset(run, first), offset(run, end - 1));
          range.end_block = range.first_block + (end - first);
        }
        threads.add(range);
      }
    }
  };
  for (const LineSpan& span : spans) {
    for (const Run& run : runs_) {
      if (run.has_heading) add_lines(run, 0, run.rows, span);
      for (size_t i = 0; run.has_rows && i < run.rows.size(); ++i)
        add_lines(run, run.has_heading + i, run.rows.subspan(i, 1), span);
    }
  }
  return threads.ranges();
}

}  // namespace heddle::debug::window
