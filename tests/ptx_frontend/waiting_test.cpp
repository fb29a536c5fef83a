// mbarrier, and what else makes threads wait for one another.
#include "tests/support/kernel_text.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

constexpr const char* kShared = ".shared .b64 full, empty; .shared .b32 box[128];";

std::string fault_in(const std::string& body, uint32_t threads = 1) {
  return message_of<ptx::KernelFault>([&] { run_body(body, kShared, {.block = {threads, 1, 1}}); });
}

// After each step, a bit of the result says whether phase 0 is complete.
uint32_t phases_after(uint32_t count, const std::vector<std::string>& steps) {
  std::string body = "mbarrier.init.shared.b64 [full], " + std::to_string(count) + ";";
  for (const std::string& step : steps) {
    body += "mbarrier." + step +
            "; mbarrier.test_wait.parity.shared.b64 %p0, [full], 0;"
            "selp.u32 %r2, 1, 0, %p0; mad.lo.u32 %result, %result, 2, %r2;";
  }
  return value_of(body, kShared);
}

TEST(Mbarrier, CompletesAPhaseWhenItsArrivalsAndTransactionsAreIn) {
  const std::string arrive = "arrive.shared.b64 _, [full]";
  EXPECT_EQ(phases_after(3, {arrive, arrive, arrive, arrive, arrive, arrive}), 0b001110);
  EXPECT_EQ(phases_after(5, {"arrive.noComplete.shared.b64 %l0, [full], 2",
                             "arrive.release.cta.shared::cta.b64 %l0, [full], 3"}),
            0b01);
  // The later phases wait for one fewer.
  EXPECT_EQ(phases_after(2, {"arrive_drop.shared.b64 _, [full]", arrive, arrive, arrive}), 0b0101);
  EXPECT_EQ(phases_after(2, {"expect_tx.shared.b64 [full], 48", arrive,
                             "arrive.expect_tx.shared.b64 _, [full], 16",
                             "complete_tx.relaxed.cta.shared.b64 [full], 63",
                             "complete_tx.shared.b64 [full], 1"}),
            0b00001);
  // A transaction may complete before it is expected.
  EXPECT_EQ(phases_after(1, {"complete_tx.shared.b64 [full], 8",
                             "arrive_drop.expect_tx.shared.b64 _, [full], 8"}),
            0b01);
}

TEST(Mbarrier, GivesEachLaneTheStateBeforeItsArrival) {
  const Outcome outcome = run_body(R"(
      cvta.shared.u64 %l1, full; mbarrier.init.b64 [%l1], 100; bar.sync 0;
      mbarrier.arrive.noComplete.b64 %l0, [%l1], 3; mbarrier.pending_count.b64 %result, %l0;
      mbarrier.test_wait.b64 %p0, [%l1], %l0; @%p0 trap;
      mbarrier.try_wait.parity.b64 %p0, [%l1], 1, 1000; @!%p0 trap;)",
                                   kShared);
  EXPECT_EQ(outcome.results, tabulate(32, [](uint32_t lane) { return 100 - 3 * lane; }));
}

TEST(Mbarrier, CountsACopysArrivalOnlyWithNoinc) {
  const std::string start = "mbarrier.init.shared.b64 [full], 1; cp.async.mbarrier.arrive";
  const std::string end = R"(.shared.b64 [full];
      mbarrier.test_wait.parity.shared.b64 %p0, [full], 0; selp.u32 %result, 1, 0, %p0;)";
  EXPECT_EQ(value_of(start + end, kShared), 0);
  EXPECT_EQ(value_of(start + ".noinc" + end, kShared), 1);
}

// The producers are the odd lanes, so each warp waits for a part of itself too.
TEST(Mbarrier, PassesValuesBetweenWarpsAndWithinThem) {
  PtxRunner runner({kernel_text(R"(
      setp.eq.u32 %p0, %id, 0;
      @%p0 mbarrier.init.shared.b64 [full], 128; @%p0 mbarrier.init.shared.b64 [empty], 128;
      bar.sync 0; mov.u32 %r2, 0; mov.u32 %r3, box; and.b32 %r4, %id, 1; setp.eq.u32 %p1, %r4, 1;
    round:
      @!%p1 bra consume;
      mad.lo.u32 %r4, %id, 4, %r3; add.u32 %r5, %id, %r2; st.shared.u32 [%r4], %r5;
      mbarrier.arrive.shared.b64 _, [full]; mbarrier.arrive.shared.b64 %l0, [empty];
    drained:
      mbarrier.try_wait.shared.b64 %p2, [empty], %l0; @!%p2 bra drained;
      bra next;
    consume:
      mbarrier.arrive.shared.b64 %l0, [full];
    filled:
      mbarrier.test_wait.shared.b64 %p2, [full], %l0; @!%p2 bra filled;
      sub.u32 %r4, 127, %id; mad.lo.u32 %r4, %r4, 4, %r3; ld.shared.u32 %r5, [%r4];
      add.u32 %result, %result, %r5; mbarrier.arrive.shared.b64 _, [empty];
    next:
      add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 5; @%p2 bra round;)",
                                kShared)});
  const uint64_t out = runner.allocate(512);
  EXPECT_LT(runner.run("k", {out}, {.block = {128, 1, 1}}).warp_instructions, 10'000);
  EXPECT_EQ(runner.download<uint32_t>(out, 128),
            tabulate(128, [](uint32_t i) { return i % 2 == 1 ? 0 : 5 * (127 - i) + 10; }));
}

TEST(Mbarrier, FaultsWhereTheManualDefinesNothing) {
  const std::string init = "mbarrier.init.shared.b64 [full], 2;";
  const std::pair<std::string, const char*> cases[] = {
      {"mbarrier.arrive.shared.b64 _, [full];", "is not initialised"},
      {init + "mbarrier.inval.shared.b64 [full]; mbarrier.arrive.shared.b64 _, [full];",
       "is not initialised"},
      {"mbarrier.init.shared.b64 [full], 0;", "cannot expect 0 arrivals"},
      {"mbarrier.init.shared.b64 [full], 0x100000;", "cannot expect 1048576 arrivals"},
      {init + "mbarrier.arrive.shared.b64 _, [full], 3;",
       "waits for 2 arrivals, and cannot take 3"},
      {init + "mbarrier.arrive.noComplete.shared.b64 _, [full], 2;", "'.noComplete'"},
      {init + "mbarrier.expect_tx.shared.b64 [full], 0x100000;", "cannot count beyond"},
      {"mbarrier.init.shared.b64 [full+4], 1;", "is misaligned"},
      {"mbarrier.init.b64 [%out], 1;", "needs shared memory"}};
  for (const auto& [body, message] : cases) EXPECT_THAT(fault_in(body), HasSubstr(message)) << body;
}

TEST(AsynchronousCopies, FaultOnABadAddressOrSize) {
  const std::pair<std::string, const char*> cases[] = {
      {"[box+8], [%out], 16;", "the 16-byte shared store at 0x8 is misaligned"},
      {"[box+512], [%out], 4;", "is outside that space's 512 bytes"},
      {"[box], [%out+4], 8;", "the 8-byte global load at"},
      {"[box], [0], 4;", "not mapped"},
      {"[box], [%out], 4, %r2;", "a copy of 4 bytes cannot read 5"}};
  for (const auto& [operands, message] : cases) {
    EXPECT_THAT(fault_in("mov.u32 %r2, 5; cp.async.ca.shared.global " + operands),
                HasSubstr(message));
  }
}

TEST(MatrixInstructions, FaultUnlessTheWholeWarpIsThere) {
  const std::string transpose = "movmatrix.sync.aligned.m8n8.trans.b16 %r2, %id;";
  const std::string few = "setp.lt.u32 %p0, %id, 8;";
  EXPECT_THAT(fault_in(transpose, 31), HasSubstr("needs all 32 lanes, not only 0x7fffffff"));
  EXPECT_THAT(fault_in(few + "@%p0" + " " + transpose, 32), HasSubstr("not only 0x000000ff"));
  EXPECT_THAT(fault_in(few + "@%p0 bra other;" + transpose + "ret; other:" + transpose, 32),
              HasSubstr("needs all 32 lanes"));
  EXPECT_THAT(fault_in("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r2}, [box+8];", 32),
              HasSubstr("is misaligned"));
}

}  // namespace
}  // namespace heddle::test
