// Steps and freezing, which both keep threads from running.
#include <random>

#include "debugged_run.h"

namespace heddle::test {
namespace {

using debug::ThreadId;
using testing::HasSubstr;

class Holds : public DebuggedRun {};
HEDDLE_IN_BOTH_MODES(Holds);

TEST_P(Holds, AStepMovesOneWarpAndItsBlockOnlyAsFarAsABarrier) {
  set_kernel(R"(bar.sync 1;
    st.global.u32 [%own], 1;
    st.global.u32 [%own], 2;
    bar.sync 0;
    st.global.u32 [%own], 3;
    mov.u32 %r2, 0;)",
             1, 96);
  debug([&] {
    break_at("[%own], 1");
    go(Motion::kContinue, Event::kBreakpoint);
    focus.thread.thread = 40;
    const auto words = [&] {
      return print("((int*)$data)[0]") + " " + print("((int*)$data)[40]") + " " +
             print("((int*)$data)[64]");
    };
    go(Motion::kNext, Event::kStepped);
    EXPECT_EQ(words(), "100 1 164");
    go(Motion::kNext, Event::kStepped);
    go(Motion::kNext, Event::kStepped);
    EXPECT_EQ(line(), line_of("[%own], 3"));
    go(Motion::kNext, Event::kStepped);
    EXPECT_EQ(focus.thread, (ThreadId{0, 0, 40}));
    EXPECT_EQ(words(), "2 3 2");
    run_to_end();
  });
}

TEST_P(Holds, AStepFollowsItsThreadThroughBranchesAndCalls) {
  set_kernel(R"(setp.eq.u32 %p, %t, 5; @%p bra odd;
    mov.u32 %r2, 1; bra joined;
    odd: call (%r2), twice, (%t);
    call (%r3), twice, (%r2);
    joined: mov.u32 %r4, 0;)",
             1, 32, R"(.func (.reg .u32 y) twice(.reg .u32 x) {
    add.u32 y, x, x;
    ret; })");
  debug([&] {
    break_at("setp", "$t == 5");
    go(Motion::kContinue, Event::kBreakpoint);
    EXPECT_THAT(error_of([&] { try_to(Motion::kFinish); }), HasSubstr("outermost"));
    go(Motion::kNext, Event::kStepped);
    EXPECT_EQ(line(), line_of("odd:"));
    go(Motion::kStep, Event::kStepped);
    EXPECT_EQ(line(), line_of("add.u32 y"));
    EXPECT_EQ(device->stack(focus.thread).at(1).place.line, line_of("odd:"));
    go(Motion::kFinish, Event::kFinished);
    EXPECT_EQ(print("$r2"), "10");
    while (line() != line_of("joined:")) {
      go(Motion::kNext, Event::kStepped);
      EXPECT_EQ(device->stack(focus.thread).size(), 1);
    }
    EXPECT_EQ(print("$r3"), "20");
    go(Motion::kStepInstruction, Event::kStepped);
    go(Motion::kNext, Event::kThreadEnded);
    EXPECT_FALSE(focus.has_thread);
    run_to_end();
  });
}

TEST_P(Holds, AStepStopsAtItsWarpsBreakpointsAndCountsThoseOfOthers) {
  set_kernel("mov.u32 %r2, 1;\nmov.u32 %r2, 2;\nbar.sync 0;\nmov.u32 %r2, 3;", 1, 96);
  debug([&] {
    break_at("%tid.x");
    go(Motion::kContinue, Event::kBreakpoint);
    clear_breakpoints();
    const uint32_t fifth = focus.thread.thread + 5;
    const uint32_t number = break_at("%r2, 2", "$laneid == 5");
    go(Motion::kNext, Event::kStepped);
    go(Motion::kNext, Event::kStepped);
    go(Motion::kNext, Event::kBreakpoint);
    go(Motion::kNext, Event::kStepped);
    go(Motion::kNext, Event::kStepped);
    EXPECT_EQ(focus.thread.thread, fifth);
    EXPECT_THAT(notices, HasSubstr("passed breakpoint " + std::to_string(number) + " 2 times"));
    EXPECT_EQ(device->breakpoints().at(0).hits, 3);
    run_to_end();
  });
}

TEST_P(Holds, AStepReachesAThreadThatHasNotStarted) {
  set_kernel("", 300, 32);
  debug([&] {
    break_at("%tid.x");
    go(Motion::kContinue, Event::kBreakpoint);
    focus.thread = {0, 299, 3};
    EXPECT_EQ(print("blockIdx.x"), "299");
    go(Motion::kNext, Event::kStepped);
    EXPECT_EQ(line(), line_of("ld.param"));
    EXPECT_EQ(print("$i"), std::to_string(299 * 32 + 3));
    clear_breakpoints();
    run_to_end();
  });
}

constexpr const char* kWaitForBlockOne = R"(setp.eq.u32 %p, %r0, 1; @%p bra give;
    mov.u32 %r3, 0;
    again: ld.volatile.global.u32 %r2, [%data]; setp.eq.u32 %p, %r2, 100; @%p bra again;
    st.global.u32 [%data + 4], %r2; ret;
    give: st.volatile.global.u32 [%data], 9;)";

TEST_P(Holds, AStepOverASpinLetsTheOthersRun) {
  set_kernel(kWaitForBlockOne, 2, 32);
  debug([&] {
    break_at("%tid.x", "blockIdx.x == 0");
    go(Motion::kContinue, Event::kBreakpoint);
    while (line() != line_of("[%data + 4]")) go(Motion::kNext, Event::kStepped);
    EXPECT_EQ(print("$r2"), "9");
    run_to_end();
  });
}

TEST_P(Holds, ASpinOnFrozenThreadsStops) {
  set_kernel(kWaitForBlockOne, 2, 32);
  const Outcome outcome = debug([&] {
    break_at("%tid.x");
    go(Motion::kContinue, Event::kBreakpoint);
    clear_breakpoints();
    freeze(1, 0);
    go(Motion::kContinue, Event::kOnlyFrozen);
    EXPECT_EQ(focus.thread, (ThreadId{0, 1, 0}));
    EXPECT_THAT(error_of([&] { try_to(Motion::kNext); }), HasSubstr("frozen"));
    go(Motion::kContinue, Event::kOnlyFrozen);
    freeze(1, 0, false);
    run_to_end();
  });
  EXPECT_EQ(outcome.words.at(1), 9);
}

TEST_P(Holds, FrozenLanesStayWhileLongWorkGoesOnAndABarrierWaitsForThem) {
  set_kernel(R"(mov.u32 %r2, 0;
    again: add.u32 %r2, %r2, 1; setp.lt.u32 %p, %r2, 9000; @%p bra again;
    st.global.u32 [%own], %r2; bar.sync 0; red.global.add.u32 [%own], 1;)",
             2, 64);
  const Outcome outcome = debug([&] {
    break_at("%r2, 0", "$i == 0");
    go(Motion::kContinue, Event::kBreakpoint);
    freeze(0, 0, true, 0b110);
    go(Motion::kContinue, Event::kOnlyFrozen);
    EXPECT_EQ(print("*(int*)$data@4"), "{9000, 101, 102, 9000}");
    EXPECT_EQ(print("((int*)$data)[64]"), "9001");
    freeze(0, 0, false);
    run_to_end();
  });
  EXPECT_EQ(std::ranges::count(outcome.words, 9001), 128);
}

TEST(ThreadSet, AgreesWithAMaskForEachBlock) {
  std::mt19937 random(1);
  debug::ThreadSet set;
  std::array<std::array<uint32_t, 12>, 2> masks{};
  for (int round = 0; round < 2000; ++round) {
    debug::ThreadRange range = {random() % 2, random() % 12, random() % 13};
    range.lanes[1] = random() % 4;
    const bool adds = random() % 3 == 0;
    adds ? set.add(range) : set.remove(range);
    for (uint64_t block = range.first_block; block < range.end_block; ++block) {
      uint32_t& mask = masks[range.kernel][block];
      mask = adds ? mask | range.lanes[1] : mask & ~range.lanes[1];
    }
    decltype(masks) listed{};
    for (const debug::ThreadRange& part : set.ranges()) {
      for (uint64_t block = part.first_block; block < part.end_block; ++block) {
        listed[part.kernel][block] = part.lanes[1];
        EXPECT_EQ(set.lanes_of(part.kernel, block), part.lanes);
      }
    }
    ASSERT_EQ(listed, masks);
    EXPECT_EQ(set.empty(), masks == decltype(masks){});
  }
}

}  // namespace
}  // namespace heddle::test
