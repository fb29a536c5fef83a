#include "platforms/host/host.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "platforms/host/arena.h"
#include "platforms/host/console.h"
#include "platforms/host/stats_file.h"
#include "scratch_folder.h"

namespace heddle::test {
namespace {

TEST(Arena, AlignsAndMergesWhatIsReleased) {
  Arena arena(8, 256);
  EXPECT_EQ(arena.allocate(64, 64), 64);
  EXPECT_EQ(arena.allocate(128, 64), 128);
  EXPECT_EQ(arena.allocate(56, 16), std::nullopt);
  arena.release(128, 128);
  arena.release(64, 64);
  EXPECT_EQ(arena.allocate(248, 8), 8);
}

TEST(Host, PassesOnAnExceptionAndGoesOn) {
  Host host(GpuConfig::preset("v100"));
  EXPECT_THROW(host.run([](heddle_device*) { throw std::out_of_range("mine"); }),
               std::out_of_range);
  void* memory = nullptr;
  uint64_t address = 0;
  host.run([&](heddle_device* device) { heddle_alloc_host(device, 4, &memory, &address); });
  EXPECT_NE(memory, nullptr);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(memory), address);
}

TEST(Host, AWaitThatNothingCanEndTimesOut) {
  Host host(GpuConfig::preset("v100"));
  host.run([](heddle_device* device) {
    // The driver's first block holds its fence records. Winding one back stalls whoever waits.
    constexpr uint64_t kRecordOfRing0 =
        (HEDDLE_DRIVER_ADDRESS_BEGIN + HEDDLE_DRIVER_ADDRESS_END) / 2;
    uint64_t block = 0;
    heddle_fence fence{};
    ASSERT_EQ(heddle_alloc(device, 64 << 20, &block), HEDDLE_OK);
    heddle_fill(device, 1, block, 0, 64 << 20);
    heddle_fill(device, 0, block, 0, 4);
    heddle_insert_fence(device, 0, &fence);
    heddle_stamp(device, 0, kRecordOfRing0, 0);
    heddle_order_after(device, 1, fence);
    heddle_insert_fence(device, 1, &fence);
    EXPECT_EQ(heddle_wait(device, fence), HEDDLE_ERROR_TIMEOUT);
    EXPECT_EQ(heddle_reset(device), HEDDLE_OK);
  });
}

TEST(Host, RefusesABadPathForStatisticsAtOnce) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { Host(GpuConfig::preset("v100"), {{folder.path("no/stats.json")}}); },
              testing::ThrowsMessage<OutputError>(testing::HasSubstr("no/stats.json")));
}

TEST(StatsFile, HasCountersOnlyAtCycleLevel) {
  const ScratchFolder folder;
  write_stats_file(folder.path("s.json"),
                   {{.mode = Mode::kLooselyTimed},
                    {.mode = Mode::kCycleLevel, .counters = {{"l2.b", UINT64_MAX}, {"l1.a", 0}}},
                    {.mode = Mode::kCycleLevel}});
  const std::string counts = R"("cycles":0,"warp_instructions":0,"thread_instructions":0)";
  for (const std::string& entry :
       {R"("mode":"lt",)" + counts + "}",
        R"("mode":"at",)" + counts + R"(,"counters":{"l2.b":18446744073709551615,"l1.a":0}})",
        R"("mode":"at",)" + counts + R"(,"counters":{}})"}) {
    EXPECT_THAT(folder.read("s.json"), testing::HasSubstr(entry));
  }
}

TEST(Console, PrefixesADiagnosticOnceHoweverItIsSplit) {
  Console console;
  testing::internal::CaptureStderr();
  console.print(HEDDLE_LOG_DIAGNOSTIC, "one ");
  console.print(HEDDLE_LOG_DIAGNOSTIC, "cause\n");
  console.print(HEDDLE_LOG_ASSERT, "assertion\n");
  console.print(HEDDLE_LOG_DIAGNOSTIC, "another\n");
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "heddle: one cause\nassertion\nheddle: another\n");
}

TEST(Console, ShowsProgressOnlyOnATerminalAndOnlyAfterAWhile) {
  const KernelStatistics kernel = {.name = "slow", .grid = {2, 5, 1}, .finished_blocks = 3};
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  const int screen = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
  const int original = dup(STDERR_FILENO);

  testing::internal::CaptureStderr();
  Console into_file(std::chrono::seconds(0));
  into_file.kernel_progressed(kernel);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");

  dup2(screen, STDERR_FILENO);
  Console early(std::chrono::hours(1));
  early.kernel_progressed({.name = "quick"});
  Console late(std::chrono::seconds(0));
  late.kernel_progressed(kernel);
  late.clear_progress();
  dup2(original, STDERR_FILENO);
  close(screen);

  std::string shown;
  for (char next; read(terminal, &next, 1) == 1;) shown += next;
  EXPECT_THAT(shown, testing::HasSubstr("launch 1, 3 of 10 blocks"));
  EXPECT_THAT(shown, testing::Not(testing::HasSubstr("quick")));
  EXPECT_THAT(shown, testing::EndsWith("\r\033[K"));
}

}  // namespace
}  // namespace heddle::test
