// alloca, malloc() and free().
#include <algorithm>

#include "tests/support/kernel_text.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

std::string fault_in(const std::string& body, const std::string& declarations = "") {
  return message_of<ptx::KernelFault>([&] { value_of(body, declarations); });
}

TEST(Alloca, GivesEachLaneItsOwnSizeClearOfVariablesAndCalls) {
  const Outcome outcome = run_body(R"(
      .local .u32 own; st.local.u32 [own], 7;
      mad.lo.u32 %r2, %id, 4, 4; alloca.u32 %r3, %r2; alloca.u64 %l0, 8, 64;
      and.b64 %l1, %l0, 63; setp.ne.u64 %p0, %l1, 0; @%p0 trap;
      add.u32 %r4, %r3, %r2; st.local.u32 [%r3], 100; st.local.u32 [%r4+-4], 100;
      cvta.local.u64 %l0, %l0; st.u32 [%l0], %id;
      call scribble;
      ld.local.u32 %r5, [%r4+-4]; ld.u32 %r6, [%l0]; ld.local.u32 %r7, [own];
      add.u32 %result, %r5, %r6; add.u32 %result, %result, %r7;)",
                                   ".func scribble() { .local .v2.u64 x; .reg .b32 p; "
                                   "st.local.v2.u64 [x], {-1, -1}; alloca.u32 p, 8; "
                                   "st.local.u64 [p], -1; }");
  EXPECT_EQ(outcome.results, tabulate(32, [](uint32_t lane) { return 107 + lane; }));
}

// The stack has 1,024 bytes.
TEST(Alloca, IsUndoneByAReturnOrByStackrestore) {
  const auto repeat = [](const std::string& body) {
    return "again:" + body +
           "add.u32 %result, %result, 1; setp.lt.u32 %p0, %result, 9; @%p0 bra again;";
  };
  EXPECT_EQ(value_of(repeat("stacksave.u32 %r2; alloca.u32 %r3, 600; stackrestore.u32 %r2;")), 9);
  EXPECT_EQ(value_of(repeat("stacksave.u64 %l0; alloca.u64 %l1, 600; stackrestore.u64 %l0;")), 9);
  EXPECT_EQ(value_of(repeat("call f;"), ".func f() { .reg .b32 p; alloca.u32 p, 600; }"), 9);
  EXPECT_THAT(fault_in(repeat("alloca.u32 %r3, 600;")), HasSubstr("stack overflow"));
  EXPECT_THAT(fault_in("alloca.u64 %l0, -1;"), HasSubstr("stack overflow"));
  EXPECT_THAT(fault_in("stackrestore.u32 5000;"), HasSubstr("is not from a stacksave"));
}

constexpr const char* kHeapFunctions =
    ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p); "
    ".extern .func (.param .b64 r) __cuda_syscall_aligned_malloc(.param .b64 n, .param .b64 a);";

// Each thread frees its pointer, or takes a new one if it has a size.
const std::string kChanger = std::string(kHeader) + kHeapFunctions + R"(
    .entry change(.param .u64 requests) {
      .reg .b32 i; .reg .b64 at, pointer, size, alignment; .reg .pred q;
      mov.u32 i, %tid.x; ld.param.u64 at, [requests]; mad.wide.u32 at, i, 24, at;
      ld.u64 pointer, [at]; ld.u64 size, [at+8]; ld.u64 alignment, [at+16];
      setp.eq.u64 q, size, 0; @q call free, (pointer); @q ret;
      setp.eq.u64 q, alignment, 0;
      @q call (pointer), malloc, (size);
      @!q call (pointer), __cuda_syscall_aligned_malloc, (size, alignment);
      st.u64 [at], pointer; })";

struct Request {
  uint64_t pointer = 0, size = 0, alignment = 0;
};

class Heap : public testing::TestWithParam<bool> {
 protected:
  static constexpr uint64_t kBytes = 1 << 16;

  std::vector<Request> change(const std::vector<Request>& requests) {
    const uint64_t address = runner_.upload(requests);
    runner_.run("change", {address}, {.block = {static_cast<uint32_t>(requests.size()), 1, 1}});
    return runner_.download<Request>(address, requests.size());
  }
  uint64_t take(uint64_t size) { return change({{0, size}})[0].pointer; }
  std::string fault_of(const Request& request) {
    return message_of<ptx::KernelFault>([&] { change({request}); });
  }

  PtxRunner runner_{{kChanger}, {}, GetParam()};
  uint64_t start_ = runner_.make_heap(kBytes);
};

TEST_P(Heap, GivesBlocksThatNeverOverlapAndTakesThemAllBack) {
  std::vector<Request> held;
  uint64_t seed = 1;
  const auto random = [&seed] { return (seed = seed * 6364136223846793005 + 1) >> 40; };
  const auto is_filled = [&](const Request& block) {
    const auto bytes = runner_.memory(block.pointer, block.size);
    return std::all_of(bytes.begin(), bytes.end(),
                       [&](uint8_t x) { return x == block.size % 251; });
  };
  size_t given = 0;
  for (int round = 0; round <= 40; ++round) {
    std::vector<Request> requests;
    std::erase_if(held, [&](const Request& block) {
      if (round < 40 && random() % 2 == 0) return false;
      EXPECT_TRUE(is_filled(block));
      requests.push_back({block.pointer});
      return true;
    });
    for (int i = 0; i < 50 && round < 40; ++i)
      requests.push_back({0, 1 + random() % 1200, i % 4 == 0 ? uint64_t{1} << random() % 10 : 0});
    for (const Request& block : change(requests)) {
      if (block.size == 0 || block.pointer == 0) continue;
      EXPECT_EQ(block.pointer % std::max<uint64_t>(block.alignment, 16), 0);
      ASSERT_LE(block.pointer - start_, kBytes - block.size);
      std::ranges::fill(runner_.memory(block.pointer, block.size), block.size % 251);
      held.push_back(block);
      ++given;
    }
  }
  EXPECT_GT(given, 1000);
  EXPECT_EQ(take(kBytes - 31), 0);
  EXPECT_EQ(take(kBytes - 32), start_ + 32);
  EXPECT_EQ(take(1), 0);
}

TEST_P(Heap, RefusesWhatItCannotGiveAndWhatItDidNot) {
  EXPECT_EQ(take(~uint64_t{0}), 0);
  EXPECT_EQ(change({{0, 8, 24}})[0].pointer, 0);
  const uint64_t first = take(64);
  const uint64_t second = take(64);
  for (const uint64_t wrong : {first + 4, first + 16, start_, start_ + kBytes + 16, uint64_t{64}})
    EXPECT_THAT(fault_of({wrong}), HasSubstr("is not from malloc()"));
  for (const uint64_t block : {first, second}) {
    change({{block}});
    EXPECT_THAT(fault_of({block}), HasSubstr("is free already"));
  }
  std::ranges::fill(runner_.memory(start_ + 8, 64), 0x77);
  EXPECT_THAT(fault_of({0, 8}), HasSubstr("the heap is damaged"));
}

INSTANTIATE_TEST_SUITE_P(DirectAndByRequest, Heap, testing::Bool());

TEST(Malloc, FaultsInALaunchWithNoHeap) {
  EXPECT_THAT(fault_in("call (%l0), malloc, (8);", kHeapFunctions), HasSubstr("needs a heap"));
}

}  // namespace
}  // namespace heddle::test
