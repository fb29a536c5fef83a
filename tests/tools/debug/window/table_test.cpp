// Compares the table with one that is worked out thread by thread.
#include "tools/debug/window/table.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "random_stop.h"

namespace heddle::debug::window {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

struct PlainLine {
  std::vector<const PlainThread*> threads;  // In order, for a row.
  std::array<PlainCell, kColumns> cells;
  bool is_heading = false;
  bool is_collapsed = false;
};

std::vector<PlainLine> plain_rows(const RandomStop& stop, const View& view) {
  std::map<std::vector<std::string>, size_t> index_by_texts;
  std::vector<PlainLine> rows;
  for (const PlainThread& thread : stop.threads) {
    if (view.only_flagged && thread.cells[kFlag].text.empty()) continue;
    PlainLine row;
    std::vector<std::string> texts;
    for (const Column column :
         {kFlag, kFrozen, kLine, kAddress, kLocation, kStatus, kKernel, kBlock, kSm, kWarp}) {
      if (!view.shown[column] && view.group != column && column != kKernel) continue;
      row.cells[column] = thread.cells[column];
      texts.push_back(thread.cells[column].text);
    }
    row.cells[kFirstThread] = thread.cells[kFirstThread];
    const auto [entry, is_new] = index_by_texts.emplace(texts, rows.size());
    if (is_new) rows.push_back(row);
    PlainLine& own = rows[entry->second];
    own.threads.push_back(&thread);
    own.cells[kCount] = number_cell(own.threads.size());
    if (thread.id == stop.current) own.cells[kCurrent] = mark_cell(true);
  }
  for (const std::optional<Column>& column : {view.sort, view.group}) {
    if (!column) continue;
    std::stable_sort(rows.begin(), rows.end(), [&](const PlainLine& a, const PlainLine& b) {
      const bool is_reversed = view.descending && column == view.sort;
      return (is_reversed ? b : a).cells[*column].order <
             (is_reversed ? a : b).cells[*column].order;
    });
  }
  return rows;
}

// Groups are counted from 0.
std::vector<PlainLine> plain_lines(const RandomStop& stop, const View& view,
                                   const std::set<size_t>& toggled_groups) {
  std::vector<PlainLine> rows = plain_rows(stop, view);
  if (!view.group) return rows;
  std::vector<PlainLine> lines;
  size_t groups = 0;
  size_t heading = 0;
  for (const PlainLine& row : rows) {
    const PlainCell& cell = row.cells[*view.group];
    if (lines.empty() || cell.order != lines[heading].cells[*view.group].order) {
      heading = lines.size();
      lines.push_back({.is_heading = true,
                       .is_collapsed = view.collapsed != toggled_groups.contains(groups++)});
      lines.back().cells[*view.group] = cell;
      if (view.group == kBlock) lines.back().cells[kKernel] = row.cells[kKernel];
    }
    auto& threads = lines[heading].threads;
    threads.insert(threads.end(), row.threads.begin(), row.threads.end());
    if (!lines[heading].is_collapsed) lines.push_back(row);
  }
  return lines;
}

Tally plain_tally(const std::vector<const PlainThread*>& threads) {
  Tally tally;
  for (const PlainThread* thread : threads) {
    ++tally.threads;
    tally.flagged += !thread->cells[kFlag].text.empty();
    tally.frozen += !thread->cells[kFrozen].text.empty();
    tally.complete += thread->cells[kStatus].text == "Complete";
  }
  return tally;
}

using Names = std::set<std::tuple<uint64_t, uint64_t, uint32_t>>;

Names names_in(const std::vector<ThreadRange>& ranges) {
  Names names;
  for (const ThreadRange& range : ranges) {
    for (uint64_t block = range.first_block; block < range.end_block; ++block) {
      for (uint32_t thread = 0; thread < RandomStop::kMostThreads; ++thread)
        if (range.lanes[thread / 32] >> thread % 32 & 1) names.emplace(range.kernel, block, thread);
    }
  }
  return names;
}

View random_view(Random& random) {
  View view;
  view.shown = random.below(1 << kColumns) | (random.flip() ? 1 << kBlock : 0);
  const auto column = [&] {
    return random.below(4) == 0 ? kBlock : Column(random.below(kColumns));
  };
  if (random.below(4) != 0) view.sort = column();
  if (random.flip()) view.group = column();
  view.descending = random.flip();
  view.only_flagged = random.below(5) == 0;
  view.collapsed = random.below(4) == 0;
  return view;
}

void expect_same_lines(const Table& table, const std::vector<PlainLine>& lines,
                       const RandomStop& stop) {
  ASSERT_EQ(table.size(), lines.size());
  std::optional<uint64_t> current_line;
  for (size_t index = 0; index < lines.size(); ++index) {
    const Line line = table.line(index);
    const PlainLine& plain = lines[index];
    for (size_t column = 0; column < kColumns; ++column)
      ASSERT_EQ(line.cells[column], plain.cells[column].text) << index << kColumnNames[column];
    ASSERT_EQ(line.tally, plain_tally(plain.threads)) << index;
    ASSERT_EQ(!line.group_key.empty(), plain.is_heading) << index;
    ASSERT_EQ(line.is_collapsed, plain.is_collapsed) << index;
    const bool is_current = std::any_of(plain.threads.begin(), plain.threads.end(),
                                        [&](auto* thread) { return thread->id == stop.current; });
    ASSERT_EQ(line.is_current, is_current) << index;
    if (is_current) current_line = index;
  }
  EXPECT_EQ(table.current_line(), current_line);
}

void expect_same_threads(const Table& table, const std::vector<PlainLine>& lines, Random& random) {
  const bool with_complete = random.flip();
  std::vector<LineSpan> spans;
  Names names;
  for (uint64_t count = 1 + random.below(3); count > 0; --count) {
    const uint64_t first = random.below(lines.size() + 1);
    spans.emplace_back(first, std::min<uint64_t>(first + random.below(12), lines.size()));
    for (uint64_t index = first; index < spans.back().second; ++index) {
      for (const PlainThread* thread : lines[index].threads) {
        if (with_complete || thread->cells[kStatus].text != "Complete")
          names.emplace(thread->id.kernel, thread->id.block, thread->id.thread);
      }
    }
  }
  EXPECT_EQ(names_in(table.threads(spans, with_complete)), names);
}

TEST(ThreadTable, AgreesWithAComputationForEachThread) {
  for (uint32_t seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const RandomStop stop(random);
    View view = random_view(random);

    std::set<size_t> toggled_groups;
    const Table untouched(stop.snapshot, stop.flags, stop.current, view);
    for (size_t index = 0, group = 0; index < untouched.size(); ++index) {
      const std::string key = untouched.line(index).group_key;
      if (!key.empty() && random.below(6) == 0) {
        view.toggled.insert(key);
        toggled_groups.insert(group);
      }
      group += !key.empty();
    }

    const Table table(stop.snapshot, stop.flags, stop.current, view);
    const std::vector<PlainLine> lines = plain_lines(stop, view, toggled_groups);
    expect_same_lines(table, lines, stop);
    for (int i = 0; i < 3; ++i) expect_same_threads(table, lines, random);
  }
}

TEST(ThreadTable, HasAnotherLayoutWheneverALineHasOtherThreads) {
  int alike = 0;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const RandomStop stop(random);
    View view = random_view(random);
    const Table before(stop.snapshot, stop.flags, stop.current, view);
    ThreadSet flags = stop.flags;
    if (random.flip())
      view.descending = !view.descending;
    else
      flags.add(random.range_in(stop.snapshot.kernels[0]));
    const Table after(stop.snapshot, flags, stop.current, view);
    if (before.layout() != after.layout()) continue;
    ++alike;
    ASSERT_EQ(before.size(), after.size()) << seed;
    for (uint64_t i = 0; i < before.size(); ++i) {
      ASSERT_EQ(names_in(before.threads({{i, i + 1}}, true)),
                names_in(after.threads({{i, i + 1}}, true)))
          << seed;
    }
  }
  EXPECT_GT(alike, 0);
}

Snapshot waiting_grid(const ptx::Dim3& grid) {
  return {.kernels = {{.name = "k", .grid = grid, .block = {1024, 1, 1}, .complete = {{0, 1000}}}},
          .places = {{0, {.function = "k", .file = "k.cu", .line = 3}}}};
}

TEST(ThreadTable, ReachesAnyOfBillionsOfLines) {
  constexpr uint64_t kBlocks = 2'147'483'647;
  const Snapshot snapshot = waiting_grid({kBlocks, 1, 1});
  ThreadSet flags;
  flags.add({0, 0, kBlocks, {1}});
  const Table table(snapshot, flags, ThreadId{0, 2'000'000'000, 5},
                    {.shown = ~0u, .sort = kBlock, .descending = true, .group = kBlock});
  // Each block has a heading, its flagged thread, and the others.
  EXPECT_EQ(table.size(), 3 * kBlocks);
  EXPECT_EQ(table.tally(), (Tally{1024 * kBlocks, kBlocks, 0, 1024'000}));
  EXPECT_EQ(table.current_line(), 3 * (kBlocks - 1 - 2'000'000'000) + 2);
  EXPECT_EQ(table.line(1).cells[kBlock], "(2147483646,0,0)");
  EXPECT_EQ(table.line(3 * kBlocks - 1).cells[kCount], "1023");
  const std::vector<ThreadRange> threads = table.threads({{6, table.size()}}, false);
  ASSERT_EQ(threads.size(), 1);
  EXPECT_EQ(threads[0].first_block, 1000);
  EXPECT_EQ(threads[0].end_block, kBlocks - 2);
}

TEST(ThreadTable, RefusesMoreThreadsThanThePageCanCount) {
  EXPECT_THAT(
      [] {
        Table(waiting_grid({2'147'483'647, 65535, 65535}), {}, {}, {});
      },
      ThrowsMessage<Error>(HasSubstr("10^15 threads")));
}

TEST(TypedCoordinates, AreTakenAsPeopleWriteThem) {
  const ptx::Dim3 size = {10, 4, 3};
  for (const char* text : {"(7,2,1)", "7,2,1", " [7, 2, 1] ", "7 2 1", "07,2,1\r\n"})
    EXPECT_EQ(index_of(text, size, "block"), 67) << text;
  EXPECT_EQ(index_of("7", size, "block"), 7);
  EXPECT_EQ(index_of("7,2", size, "block"), 27);
  for (const char* text : {"", "()", "x", "-1", "1,,2", "1,", "1.5", "0x1", "1,1,1,1"}) {
    EXPECT_THAT([&] { index_of(text, size, "block"); },
                ThrowsMessage<Error>(HasSubstr("names no block")))
        << text;
  }
  for (const char* text : {"10", "0,4", "0,0,3", "4294967296"}) {
    EXPECT_THAT([&] { index_of(text, size, "block"); },
                ThrowsMessage<Error>(HasSubstr("the last is (9,3,2)")))
        << text;
  }
}

}  // namespace
}  // namespace heddle::debug::window
