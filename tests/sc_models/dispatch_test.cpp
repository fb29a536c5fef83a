// Which blocks are resident together, and how simulated time passes.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "board.h"

namespace heddle::test {
namespace {

// Each block counts itself in, waits until the count has stopped rising, notes it and leaves. The
// greatest count is how many were resident together. `live` registers are held all the while.
std::string census_kernel(int live) {
  std::string loads;
  std::string sums;
  for (int i = 0; i < live; ++i) {
    loads += fmt::format("ld.global.u32 r{}, [p + 8];", i);
    sums += fmt::format("add.u32 n, n, r{};", i);
  }
  return fmt::format(R"(.entry k(.param .u64 counts) {{
    .reg .u32 n, i, r<200>; .reg .u64 p; .reg .pred q;
    mov.u32 i, %tid.x; setp.ne.u32 q, i, 0; @q exit;
    ld.param.u64 p, [counts]; {} red.global.add.u32 [p], 1;
    again: ld.volatile.global.u32 n, [p]; add.u32 i, i, 1; setp.lt.u32 q, i, 8; @q bra again;
    {} red.global.max.u32 [p + 4], n; red.global.add.u32 [p], -1; }})",
                     loads, sums);
}

TEST(Dispatch, IsLimitedByBlocksThreadsSharedMemoryAndRegisters) {
  Board board("board", small_gpu());
  board.program = [&] {
    const auto resident_per_sm = [&](uint32_t threads, uint32_t shared_bytes, int live_registers) {
      const uint64_t counts = board.upload({0, 0, 0});
      board.launch(board.load(census_kernel(live_registers)), 200, threads, {counts}, shared_bytes);
      return board.download(counts, 2)[1] / 2.0;
    };
    // An SM has 32 block slots, 2,048 threads, 96 KiB of shared memory and 65,536 registers.
    EXPECT_EQ(resident_per_sm(32, 0, 0), 32);
    EXPECT_EQ(resident_per_sm(400, 0, 0), 2048 / 416);
    EXPECT_EQ(resident_per_sm(32, 20 << 10, 0), 96 / 20);
    EXPECT_EQ(resident_per_sm(256, 0, 110), 65536 / (256 * 120));
  };
  sc_core::sc_start();
}

TEST(Dispatch, LetsBlocksAndKernelsWaitForOneAnother) {
  Board board("board", small_gpu());
  board.program = [&] {
    // Block b of each launch waits for turn `first` - b, so the last to start goes first.
    const heddle_kernel* const kernel =
        board.load(R"(.entry k(.param .u64 turn, .param .u32 first) {
      .reg .u32 mine, now; .reg .u64 p; .reg .pred q;
      ld.param.u64 p, [turn]; ld.param.u32 mine, [first]; mov.u32 now, %ctaid.x; sub.u32 mine, mine, now;
      spin: ld.acquire.gpu.global.u32 now, [p]; setp.ne.u32 q, now, mine; @q bra spin;
      add.u32 now, now, 1; st.release.gpu.global.u32 [p], now; })");
    const uint64_t turn = board.upload({0});
    board.launch(kernel, 20, 1, {turn, 39});
    board.launch(kernel, 20, 1, {turn, 19}, 0, 1);
    EXPECT_EQ(board.download(turn, 1)[0], 40);
  };
  sc_core::sc_start();
}

TEST(Dispatch, LetsAKernelWaitForTheCpu) {
  Board board("board", small_gpu(true));
  board.program = [&] {
    void* host = nullptr;
    uint64_t address = 0;
    ASSERT_EQ(heddle_alloc_host(board.device, 4, &host, &address), HEDDLE_OK);
    *static_cast<uint32_t*>(host) = 0;
    board.launch(board.load(R"(.entry k(.param .u64 flag) { .reg .u32 v; .reg .u64 p; .reg .pred q;
      ld.param.u64 p, [flag]; spin: ld.volatile.u32 v, [p]; setp.eq.u32 q, v, 0; @q bra spin; })"),
                 1, 32, {address});
    sc_core::wait(5, sc_core::SC_MS);
    EXPECT_TRUE(board.kernels.empty());
    *static_cast<uint32_t*>(host) = 1;
    EXPECT_EQ(heddle_synchronize(board.device), HEDDLE_OK);
  };
  sc_core::sc_start();
}

TEST(Time, OfAKernelIsWhatThePlatformSeesAndGrowsWithItsWork) {
  const GpuConfig config = small_gpu();
  Board board("board", config);
  board.program = [&] {
    const heddle_kernel* const kernel = board.load(R"(.entry k(.param .u32 count) {
      .reg .u32 i; .reg .f32 a; .reg .pred q; ld.param.u32 i, [count]; mov.f32 a, 1.0;
      again: fma.rn.f32 a, a, a, a; sub.u32 i, i, 1; setp.ne.u32 q, i, 0; @q bra again; })");
    for (const uint32_t blocks : {100, 1000}) {
      const double start = sc_core::sc_time_stamp().to_seconds();
      board.launch(kernel, blocks, 256, {100});
      EXPECT_EQ(heddle_synchronize(board.device), HEDDLE_OK);
      const KernelStatistics& statistics = board.kernels.back();
      const double elapsed = (sc_core::sc_time_stamp().to_seconds() - start) * config.sm.clock;
      // The launch and the fence behind it are each fetched in 100 cycles.
      EXPECT_NEAR(elapsed, statistics.cycles + 200, 3);
      EXPECT_EQ(statistics.warp_instructions, blocks * 8 * 402);
      // No machine issues more than one instruction per scheduler and cycle.
      EXPECT_GT(statistics.cycles, config.launch.latency + statistics.warp_instructions / (2 * 4));
    }
    const auto work = [&](size_t i) {
      return static_cast<double>(board.kernels[i].cycles - config.launch.latency);
    };
    EXPECT_NEAR(work(1) / work(0), 10, 0.5);
  };
  sc_core::sc_start();
}

}  // namespace
}  // namespace heddle::test
