// What a stop shows, and what it may change.
#include "debugged_run.h"

namespace heddle::test {
namespace {

using debug::PathState;
using testing::HasSubstr;

class Inspection : public DebuggedRun {};
HEDDLE_IN_BOTH_MODES(Inspection);

// The order of the atomics and the clock both reach the results.
TEST_P(Inspection, ChangesNeitherResultsNorCycles) {
  const std::vector<std::string> lines = {
      "ld.global.u32 %r2, [%own];",
      "st.shared.u32 tile[%t], %r2; st.local.u32 [spill], %r2;",
      "bar.sync 0;",
      "and.b32 %r3, %t, 3;",
      "again: atom.global.add.u32 %r4, [%data + 2044], 1;",
      "add.u32 %r2, %r2, %r4;",
      "setp.ne.u32 %p, %r3, 0; sub.u32 %r3, %r3, 1; @%p bra again;",
      "shfl.sync.bfly.b32 %r2, %r2, 1, 31, -1;",
      "mov.u32 %r5, %clock; ld.local.u32 %r6, [spill];",
      "mad.lo.u32 %r2, %r5, %r6, %r2;",
      "st.global.u32 [%own], %r2;"};
  std::string body;
  for (const std::string& text : lines) body += text + "\n";
  set_kernel(body, 4, 96);
  const Outcome plain = run_plainly();
  size_t stops = 0;
  const Outcome stopped = debug([&] {
    for (const std::string& text : lines) break_at(text);
    for (; try_to(Motion::kContinue); ++stops) {
      device->snapshot();
      device->registers(focus);
      print("*(int*)$data@512");
    }
  });
  // Each of the 12 warps goes round the loop four times.
  EXPECT_EQ(stops, 12 * (8 + 3 * 4));
  EXPECT_EQ(stopped.words, plain.words);
  EXPECT_EQ(stopped.cycles, plain.cycles);
  EXPECT_EQ(stopped.counters, plain.counters);
}

TEST_P(Inspection, ShowsWhatEarlierInstructionsDidEvenIfItIsStillOnItsWay) {
  set_kernel(R"(ld.global.u32 %r2, [%own];
    st.global.u32 [%own], 5; red.global.add.u32 [%data + 400], 2;
    st.local.u32 [spill + 4], %t; ld.local.u32 %r3, [spill + 4];
    mov.u32 %r4, 0;)",
             1, 32);
  debug([&] {
    break_at("%r4, 0", "$t == 9");
    go(Motion::kContinue, Event::kBreakpoint);
    EXPECT_EQ(print("$r2"), "109");
    EXPECT_EQ(print("$r3"), "9");
    EXPECT_EQ(print("*(int*)$own"), "5");
    EXPECT_EQ(print("((int*)$data)[100]"), "264");
    EXPECT_EQ(print("*(@local int*)4"), "9");
    EXPECT_THAT(error_of([&] { print("*(int*)0x7700000000"); }),
                HasSubstr("Cannot access memory at address 0x7700000000"));
    run_to_end();
  });
}

TEST_P(Inspection, AnAssignmentOutlastsCachesAndStoresOnTheirWay) {
  set_kernel(R"(ld.global.u32 %r2, [%own]; st.global.u32 [%own + 256], %r2;
    mov.u32 %r4, 0;
    ld.global.u32 %r3, [%own]; add.u32 %r3, %r3, %r2; st.global.u32 [%own + 512], %r3;)",
             1, 32);
  const Outcome outcome = debug([&] {
    break_at("%r4, 0", "$t == 1");
    go(Motion::kContinue, Event::kBreakpoint);
    print("*(int*)$own = 1000");
    print("((int*)$own)[64] = 77");
    print("$r2 = 20");
    run_to_end();
  });
  EXPECT_EQ(outcome.words.at(64), 100);
  EXPECT_EQ(outcome.words.at(65), 77);
  EXPECT_EQ(outcome.words.at(128), 200);
  EXPECT_EQ(outcome.words.at(129), 1020);
}

TEST_P(Inspection, ASnapshotSaysWhereEachLaneIs) {
  set_kernel(R"(setp.ge.u32 %p, %t, 24; @%p ret;
    setp.ge.u32 %p, %t, 16; @%p bra later;
    setp.ge.u32 %p, %t, 8; @%p bra middle;
    bar.warp.sync 0xFFFF; ret;
    middle: mov.u32 %r2, 1;
    bar.warp.sync 0xFFFF; ret;
    later: mov.u32 %r2, 2;)",
             200, 32);
  debug([&] {
    break_at("middle:", "blockIdx.x == 100");
    go(Motion::kContinue, Event::kBreakpoint);
    const debug::Snapshot snapshot = device->snapshot();
    const debug::KernelState& kernel = snapshot.kernels.at(0);
    EXPECT_EQ(kernel.name, "k");
    EXPECT_EQ(kernel.complete.at(0).first, 0);
    EXPECT_LT(kernel.resident.back().number, 199);
    std::map<uint32_t, std::pair<PathState::Status, uint32_t>> paths;
    const auto block = std::ranges::find(kernel.resident, 100, &debug::ResidentBlock::number);
    for (const PathState& path : block->warps.at(0).paths)
      paths[path.lanes] = {path.status, snapshot.places.at(path.pc).line};
    EXPECT_EQ(paths.erase(0xFF0000), 1);
    EXPECT_EQ(paths, (decltype(paths){{0xFF, {PathState::kBlocked, line_of("bar.warp")}},
                                      {0xFF00, {PathState::kActive, line_of("middle:")}}}));
    EXPECT_THAT(error_of([&] { device->stack({0, 100, 24}); }), HasSubstr("exited"));
    EXPECT_THAT(error_of([&] { device->stack({0, 0, 0}); }), HasSubstr("exited"));
    EXPECT_THAT(error_of([&] { device->stack({0, 200, 0}); }), HasSubstr("no such thread"));
    EXPECT_THAT(error_of([&] { device->stack({1, 0, 0}); }), HasSubstr("not running"));
    run_to_end();
  });
}

}  // namespace
}  // namespace heddle::test
