// The cycle-level counters, against counts worked out on paper.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "board.h"
#include "sc_models/machine/counters.h"

namespace heddle::test {
namespace {

using Counts = std::map<std::string, uint64_t>;

// `body` finds the thread's number in i and base + i * stride in p. What it leaves in v is used.
std::string kernel_with(const std::string& body, const std::string& variables = "") {
  return fmt::format(R"({} .entry k(.param .u64 base, .param .u32 stride) {{
    .reg .u32 i, s, v, w; .reg .u64 p, d; .reg .pred q;
    mov.u32 i, %tid.x; mov.u32 v, 0; ld.param.u32 s, [stride]; ld.param.u64 p, [base];
    mad.wide.u32 p, i, s, p; {} setp.eq.u32 q, v, 0xDEAD; @q trap; }})",
                     variables, body);
}

// No cache has seen it.
uint64_t cold_memory(Board& board, uint64_t bytes = 4096) {
  uint64_t address = 0;
  EXPECT_EQ(heddle_alloc(board.device, bytes, &address), HEDDLE_OK);
  return address;
}

struct Shape {
  uint64_t base = 0;
  uint64_t stride = 4;
  uint32_t threads = 32;
  uint32_t blocks = 1;
};

void expect_counts(Board& board, const std::string& ptx, const Shape& shape, const Counts& wanted) {
  board.launch(board.load(ptx), shape.blocks, shape.threads, {shape.base, shape.stride});
  ASSERT_EQ(heddle_synchronize(board.device), HEDDLE_OK) << board.log[HEDDLE_LOG_DIAGNOSTIC];
  Counts seen;
  for (const auto& [name, value] : wanted) seen[name] = counter(board.kernels.back(), name);
  EXPECT_EQ(seen, wanted) << "stride " << shape.stride << " in " << ptx;
  expect_every_slot_counted(board.gpu.config(), board.kernels.back());
}

TEST(Counters, FollowTheSectorsOfALoadDownToDram) {
  struct Case {
    uint64_t offset, stride, lines, sectors;
  };
  Board board("board", timed_gpu());
  board.program = [&] {
    const std::string load = kernel_with("ld.global.u32 v, [p];");
    for (const auto& [offset, stride, lines, sectors] :
         {Case{0, 0, 1, 1}, Case{0, 4, 1, 4}, Case{4, 4, 2, 5}, Case{0, 8, 2, 8},
          Case{0, 32, 8, 32}, Case{0, 128, 32, 32}}) {
      const Shape shape = {cold_memory(board) + offset, stride};
      expect_counts(board, load, shape,
                    {{"l1.read_requests", lines},
                     {"l1.read_hits", 0},
                     {"l1.read_misses", sectors},
                     {"l2.read_hits", 0},
                     {"l2.read_misses", sectors},
                     {"dram.read_bytes", 32 * sectors},
                     {"dram.write_bytes", 0}});
      // L1 starts each kernel empty, and L2 does not.
      expect_counts(board, load, shape,
                    {{"l1.read_misses", sectors},
                     {"l2.read_hits", sectors},
                     {"l2.read_misses", 0},
                     {"dram.read_bytes", 0}});
    }
  };
  sc_core::sc_start();
}

TEST(Counters, TellHitsFromMerges) {
  Board board("board", timed_gpu());
  board.program = [&] {
    // The second load leaves while the first is on its way, and the third needs both values.
    const std::string thrice = kernel_with(R"(
      ld.global.u32 v, [p]; ld.global.u32 w, [p + 4]; add.u32 v, v, w;
      mad.wide.u32 p, v, 4, p; ld.global.u32 v, [p + 8];)");
    expect_counts(board, thrice, {cold_memory(board), 16},
                  {{"l1.read_requests", 12},
                   {"l1.read_misses", 16},
                   {"l1.read_merges", 16},
                   {"l1.read_hits", 16},
                   {"dram.read_bytes", 512}});
    // Two SMs want the same line at once.
    expect_counts(board, kernel_with("ld.global.u32 v, [p];"), {cold_memory(board), 4, 32, 2},
                  {{"dispatcher.blocks", 2},
                   {"l1.read_misses", 8},
                   {"l2.read_misses", 4},
                   {"l2.read_merges", 4},
                   {"dram.read_bytes", 128}});
  };
  sc_core::sc_start();
}

TEST(Counters, FollowStoresAtomicsAndLocalMemory) {
  Board board("board", timed_gpu());
  board.program = [&] {
    expect_counts(board, kernel_with("st.global.u32 [p], i; membar.gl;"), {cold_memory(board), 8},
                  {{"l1.write_sectors", 8},
                   {"l1.fences", 1},
                   {"l2.write_sectors", 8},
                   {"dram.read_bytes", 0},
                   {"dram.write_bytes", 0}});
    const std::string atomic = kernel_with("atom.global.add.u32 v, [p], 1;");
    expect_counts(board, atomic, {cold_memory(board), 4},
                  {{"l1.bypass_sectors", 4}, {"l2.atomic_sectors", 4}, {"dram.read_bytes", 128}});
    // Lanes with one address take turns.
    expect_counts(board, atomic, {cold_memory(board), 0},
                  {{"l2.atomic_sectors", 32}, {"dram.read_bytes", 32}});
    // The same word of each lane's local memory makes one line.
    expect_counts(board, kernel_with(R"(.local .u32 spill[8];
                    st.local.u32 spill[s], i; shr.u32 w, i, 5; add.u32 w, w, s;
                    ld.local.u32 v, spill[w];)"),
                  {}, {{"l1.write_sectors", 4}, {"l1.read_hits", 4}, {"l1.read_misses", 0}});
  };
  sc_core::sc_start();
}

TEST(Counters, ShowWhatAFullL2WritesBack) {
  GpuConfig config = timed_gpu();
  config.l2.size = 8192;  // One set in each slice.
  Board board("board", config);
  board.program = [&] {
    const std::string load = kernel_with("ld.global.u32 v, [p];");
    const Shape written = {cold_memory(board, 32768), 32, 1024};
    const Shape read = {cold_memory(board, 32768), 32, 1024};
    expect_counts(board, load, read, {{"dram.read_bytes", 32768}});
    expect_counts(board, kernel_with("st.global.u32 [p], i;"), written,
                  {{"l2.write_sectors", 1024}, {"l2.write_back_sectors", 1024 - 256}});
    expect_counts(board, load, read,
                  {{"l2.write_back_sectors", 256},
                   {"dram.write_bytes", 256 * 32},
                   {"dram.read_bytes", 32768}});
  };
  sc_core::sc_start();
}

TEST(Counters, ShowBankConflictsButNotBroadcasts) {
  Board board("board", timed_gpu());
  board.program = [&] {
    const auto load = [](const char* instruction) {
      return kernel_with(fmt::format("mov.u64 d, tile; add.u64 p, p, d; {}", instruction),
                         ".shared .align 128 .u32 tile[2048];");
    };
    // With a stride of n words, gcd(n, 32) lanes meet in each bank that is used.
    for (const auto& [words, conflicts] :
         {std::pair{0U, 0U}, {1, 0}, {2, 1}, {3, 0}, {12, 3}, {32, 31}, {33, 0}}) {
      expect_counts(board, load("ld.shared.u32 v, [p];"), {0, uint64_t{4} * words},
                    {{"shared.accesses", 1}, {"shared.conflicts", conflicts}});
    }
    expect_counts(board, load("ld.shared.u8 v, [p];"), {0, 1}, {{"shared.conflicts", 0}});
    // 256 bytes need two cycles anyway. These use half of the banks, and so need four.
    const std::string wide = load("ld.shared.v2.u32 {v, w}, [p]; add.u32 v, v, w;");
    expect_counts(board, wide, {0, 8}, {{"shared.conflicts", 0}});
    expect_counts(board, wide, {0, 16}, {{"shared.conflicts", 2}});
  };
  sc_core::sc_start();
}

class ConstantLine : public testing::TestWithParam<uint64_t> {};

TEST_P(ConstantLine, GroupsConstantRequests) {
  GpuConfig config = timed_gpu();
  config.constant.line = GetParam();
  Board board("board", config);
  board.program = [&] {
    // The second load needs the value of the first.
    const std::string twice = kernel_with(R"(
      mov.u64 d, table; add.u64 p, p, d; ld.const.u32 v, [p];
      mad.wide.u32 p, v, 4, p; ld.const.u32 v, [p];)",
                                          ".const .align 128 .u32 table[64];");
    for (const uint64_t stride : {0, 4, 8}) {
      const uint64_t lines = stride == 0 ? 1 : 32 * stride / GetParam();
      expect_counts(board, twice, {0, stride},
                    {{"constant.requests", 2 * lines},
                     {"constant.misses", lines},
                     {"constant.hits", lines},
                     {"l1.read_requests", 0}});
    }
  };
  sc_core::sc_start();
}

INSTANTIATE_TEST_SUITE_P(Counters, ConstantLine, testing::Values(16, 64, 128));

TEST(Counters, OfInstructionsAreTheSameInBothModes) {
  Board loose("loose", small_gpu());
  Board timed("timed", timed_gpu());
  for (Board* board : {&loose, &timed}) {
    board->program = [board] {
      EXPECT_EQ(run_mixed_kernel(*board), mixed_kernel_results());
      // Lane i goes round i + 1 times.
      board->launch(board->load(R"(.entry k() { .reg .s32 i; .reg .pred q; mov.u32 i, %tid.x;
        again: sub.s32 i, i, 1; setp.ge.s32 q, i, 0; @q bra again; ret; })"),
                    1, 32, {});
      EXPECT_EQ(heddle_synchronize(board->device), HEDDLE_OK);
    };
  }
  sc_core::sc_start();
  EXPECT_EQ(timed.kernels.at(0).warp_instructions, loose.kernels.at(0).warp_instructions);
  EXPECT_EQ(timed.kernels.at(0).thread_instructions, loose.kernels.at(0).thread_instructions);
  for (const Board* board : {&loose, &timed}) {
    EXPECT_EQ(board->kernels.at(1).warp_instructions, 2 + 3 * 32);
    EXPECT_EQ(board->kernels.at(1).thread_instructions, 2 * 32 + 2 * (32 * 33 / 2) + 32 * 31 / 2);
  }
}

TEST(Counters, AreAllInTheManual) {
  std::ostringstream page;
  page << std::ifstream(HEDDLE_CYCLE_LEVEL_PAGE).rdbuf();
  for (const char* name : kCounterNames) {
    EXPECT_NE(page.str().find(fmt::format("| `{}` |", name)), std::string::npos) << name;
  }
}

}  // namespace
}  // namespace heddle::test
