// The table of threads as numbered lines. Its size follows the number of resident warps, so any of
// billions of lines can be asked for.
#pragma once

#include <span>

#include "tools/debug/window/rows.h"

namespace heddle::debug::window {

// A row, or the heading of a group.
struct Line {
  std::array<std::string, kColumns> cells;  // A heading has only the group's, and the kernel.
  Tally tally;
  bool is_current = false;
  std::string group_key;  // Only of a heading. It outlasts the stop.
  bool is_collapsed = false;
};

using LineSpan = std::pair<uint64_t, uint64_t>;  // The first line, and the one after the last.

class Table {
 public:
  // Keeps a reference to the snapshot. Throws Error.
  Table(const Snapshot& snapshot, const ThreadSet& flags, const std::optional<ThreadId>& current,
        View view);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  const View& view() const { return view_; }
  uint64_t size() const { return size_; }
  const Tally& tally() const { return tally_; }
  Line line(uint64_t index) const;
  // That of the current thread's row or, if that is folded away, of its group.
  std::optional<uint64_t> current_line() const;

  // In order. A heading stands for its whole group.
  std::vector<ThreadRange> threads(const std::vector<LineSpan>& spans, bool with_complete) const;
  // A hash. Where two tables have the same, each line stands for the same threads in both.
  uint64_t layout() const { return layout_; }

 private:
  // A pattern of lines, which is repeated for each of a range of blocks.
  struct Run {
    uint64_t first_line = 0;
    std::span<const Row> rows;
    bool has_heading = false;
    bool has_rows = false;
    uint64_t repeats = 1;

    uint64_t period() const { return has_heading + (has_rows ? rows.size() : 0); }
  };

  void add_group(std::span<const Row> rows);
  void add_rows(std::span<const Row> rows);
  void add(Run run);
  // Blocks after the rows' first, at that repeat of a run.
  uint64_t offset(const Run& run, uint64_t repeat) const;
  std::string key_of(const Cells& cells) const;
  bool is_collapsed(const Cells& cells) const;

  View view_;
  CellCodes codes_;
  std::vector<Piece> pieces_;
  std::vector<Row> rows_;
  std::vector<Run> runs_;
  uint64_t size_ = 0;
  uint64_t layout_ = 0;
  Tally tally_;
};

}  // namespace heddle::debug::window
