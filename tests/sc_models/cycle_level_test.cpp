// Changing mode, and what goes wrong at cycle level.
#include <gmock/gmock.h>

#include <numeric>
#include <sstream>

#include "board.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Mode kLoose = Mode::kLooselyTimed;
constexpr Mode kTimed = Mode::kCycleLevel;

constexpr const char* kIncrement = R"(.entry k(.param .u64 words) {
  .reg .u32 i, t, v; .reg .u64 p; mov.u32 t, %tid.x; mov.u32 i, %ctaid.x; mad.lo.u32 i, i, 64, t;
  ld.param.u64 p, [words]; mad.wide.u32 p, i, 4, p;
  ld.global.u32 v, [p];
  add.u32 v, v, 1; st.global.u32 [p], v; })";

// Keeps loads, stores and atomics in flight for ever.
constexpr const char* kEndless = R"(.entry k(.param .u64 words) {
  .reg .u32 v; .reg .u64 p; mov.u32 v, %tid.x; ld.param.u64 p, [words]; mad.wide.u32 p, v, 16, p;
  again: ld.volatile.global.u32 v, [p]; st.global.u32 [p + 4], v; red.global.add.u32 [p + 8], 1;
  bra again; })";

std::vector<Mode> modes_of(const Board& board) {
  std::vector<Mode> modes(board.kernels.size());
  for (size_t i = 0; i < modes.size(); ++i) modes[i] = board.kernels[i].mode;
  return modes;
}

void expect_fault(Board& board, heddle_fault_code code) {
  EXPECT_EQ(heddle_synchronize(board.device), HEDDLE_ERROR_FAULT);
  EXPECT_EQ(heddle_get_fault(board.device).code, code) << board.log[HEDDLE_LOG_DIAGNOSTIC];
}

void expect_recovery(Board& board) {
  ASSERT_EQ(heddle_reset(board.device), HEDDLE_OK);
  EXPECT_EQ(run_mixed_kernel(board), mixed_kernel_results());
}

// The parameter says whether the GPU is integrated.
class CycleLevel : public testing::TestWithParam<bool> {};

TEST_P(CycleLevel, IsEnteredAndLeftWithDirtyDataInL2) {
  Board board("board", small_gpu(GetParam()));
  board.program = [&] {
    const heddle_kernel* const kernel = board.load(kIncrement);
    const uint64_t words = board.upload(std::vector<uint32_t>(1024, 100));
    for (const Mode mode : {kLoose, kTimed, kLoose, kTimed, kTimed, kLoose}) {
      board.gpu.set_mode(mode);
      board.launch(kernel, 16, 64, {words});
      EXPECT_EQ(heddle_synchronize(board.device), HEDDLE_OK);
    }
    EXPECT_THAT(board.download(words, 1024), Each(106));
  };
  sc_core::sc_start();
  ASSERT_THAT(modes_of(board), ElementsAre(kLoose, kTimed, kLoose, kTimed, kTimed, kLoose));
  EXPECT_THAT(board.kernels[2].counters, testing::IsEmpty());
  EXPECT_EQ(counter(board.kernels[3], "l2.read_misses"), 128);
  // Only a GPU's own memory stays in L2 between kernels.
  EXPECT_EQ(counter(board.kernels[4], "l2.read_hits"), GetParam() ? 0 : 128);
  EXPECT_FALSE(sc_core::sc_pending_activity());
}

TEST_P(CycleLevel, IsChosenByNumberWhileOtherRingsWork) {
  constexpr size_t kCopied = 40'000;
  GpuConfig config = small_gpu(GetParam());
  config.simulation.at_kernels = "2,4-5,8,11";
  config.launch.latency = 100;
  Board board("board", config);
  board.program = [&] {
    const heddle_kernel* const kernel = board.load(kIncrement);
    const std::array words = {board.upload(std::vector<uint32_t>(1024)),
                              board.upload(std::vector<uint32_t>(1024))};
    std::vector<uint32_t> original(kCopied);
    std::iota(original.begin(), original.end(), 1);
    // Each copy reads what the last one wrote, to and fro across the bus.
    uint64_t copy = board.upload(original);
    std::vector<uint64_t> places(8);
    for (size_t i = 0; i < places.size(); ++i)
      places[i] =
          i % 2 == 0 ? board.share(kCopied).address : board.upload(std::vector<uint32_t>(kCopied));
    for (const uint64_t place : places)
      EXPECT_EQ(heddle_copy(board.device, 2, place, std::exchange(copy, place), 4 * kCopied),
                HEDDLE_OK);
    heddle_fence copied = {};
    EXPECT_EQ(heddle_insert_fence(board.device, 2, &copied), HEDDLE_OK);
    for (unsigned i = 0; i < 12; ++i) board.launch(kernel, 16, 64, {words[i % 2]}, 0, i % 2);
    while (board.kernels.size() < 4) sc_core::wait(100, sc_core::SC_NS);
    EXPECT_EQ(heddle_poll(board.device, copied), HEDDLE_NOT_READY);
    EXPECT_EQ(heddle_synchronize(board.device), HEDDLE_OK);
    EXPECT_EQ(board.download(copy, kCopied), original);
    for (const uint64_t address : words) EXPECT_THAT(board.download(address, 1024), Each(6));
  };
  sc_core::sc_start();
  EXPECT_THAT(modes_of(board), AllOf(testing::SizeIs(12), testing::Contains(kTimed).Times(5)));
}

TEST_P(CycleLevel, ReportsFaultsAndRecovers) {
  Board board("board", timed_gpu(GetParam()));
  board.program = [&] {
    // One block faults while all the others have accesses in flight.
    for (const auto& [instruction, code] :
         {std::pair{"ld.global.u32 v, [p + 0x40000000];", HEDDLE_FAULT_ILLEGAL_ADDRESS},
          {"st.global.u32 [p + 0x40000000], v;", HEDDLE_FAULT_ILLEGAL_ADDRESS},
          {"red.global.add.u32 [p + 0x40000000], v;", HEDDLE_FAULT_ILLEGAL_ADDRESS},
          {"ld.global.u32 v, [p + 2];", HEDDLE_FAULT_MISALIGNED_ADDRESS},
          {"trap;", HEDDLE_FAULT_TRAP}}) {
      SCOPED_TRACE(instruction);
      board.log.clear();
      const heddle_kernel* const kernel =
          board.load(std::string(R"(.entry k(.param .u64 words) {
        .reg .u32 v; .reg .u64 p; .reg .pred q; ld.param.u64 p, [words];
        mov.u32 v, %ctaid.x; setp.eq.u32 q, v, 5;
        again: atom.global.add.u32 v, [p], 1; @q )") +
                     instruction + "st.global.u32 [p + 4], v; bra again; }");
      const uint64_t words = board.upload({0, 0});
      board.launch(kernel, 200, 2, {words});
      expect_fault(board, code);
      if (code == HEDDLE_FAULT_ILLEGAL_ADDRESS) {
        EXPECT_EQ(heddle_get_fault(board.device).address, words + 0x40000000);
      }
      EXPECT_THAT(board.log[HEDDLE_LOG_DIAGNOSTIC],
                  AllOf(HasSubstr("block (5,0,0)"), HasSubstr("test.ptx:4")));
      expect_recovery(board);
    }
  };
  sc_core::sc_start();
}

TEST_P(CycleLevel, IsResetAtAnyMoment) {
  Board board("board", timed_gpu(GetParam()));
  board.program = [&] {
    for (int nanoseconds = 0; nanoseconds < 16'000; nanoseconds += 900) {
      const heddle_kernel* const kernel = board.load(kEndless);
      const uint64_t words = board.upload(std::vector<uint32_t>(256));
      board.launch(kernel, 4, 64, {words});
      board.launch(kernel, 500, 64, {words}, 0, 1);
      sc_core::wait(nanoseconds, sc_core::SC_NS);
      expect_recovery(board);
    }
  };
  sc_core::sc_start();
  EXPECT_FALSE(sc_core::sc_pending_activity());
}

TEST_P(CycleLevel, StopsAtTheCycleLimit) {
  GpuConfig config = timed_gpu(GetParam());
  config.simulation.max_cycles = 20'000;
  Board board("board", config);
  board.program = [&] {
    board.launch(board.load(kEndless), 2, 64, {board.upload(std::vector<uint32_t>(256))});
    expect_fault(board, HEDDLE_FAULT_CYCLE_LIMIT);
  };
  sc_core::sc_start();
}

// Calls `answer` in place of the RAM for transactions that touch `words`.
void intercept(Board& board, std::span<uint32_t> words,
               const NonBlockingCall<tlm::tlm_generic_payload>& answer) {
  const uint64_t start = reinterpret_cast<uint8_t*>(words.data()) - board.store.bytes().data();
  board.bus.in.on_forward = [=, &board](tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                        sc_core::sc_time& delay) {
    if (payload.get_address() - start < words.size_bytes()) return answer(payload, phase, delay);
    board.bus.out->b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
  };
}

TEST_P(CycleLevel, ReportsBusErrors) {
  Board board("board", timed_gpu(GetParam()));
  board.program = [&] {
    for (const std::string access :
         {"ld.global.u32 v, [p];", "ld.volatile.global.u32 v, [p];", "st.global.u32 [p], v;",
          "st.volatile.global.u32 [p], v;", "st.global.u32 [p], v; membar.sys;",
          "red.global.add.u32 [p], 1;", ""}) {
      SCOPED_TRACE(access);
      const auto [words, address] = board.share(32);
      intercept(board, words, [](tlm::tlm_generic_payload& payload, auto&, auto&) {
        payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
        return tlm::TLM_COMPLETED;
      });
      if (access.empty()) {
        heddle_copy(board.device, 0, board.upload({0}), address, 4);
      } else {
        board.launch(board.load(".entry k(.param .u64 words) { .reg .u32 v; .reg .u64 p; "
                                ".reg .pred q; ld.param.u64 p, [words]; mov.u32 v, 0;" +
                                access + "setp.eq.u32 q, v, 9; @q trap; }"),
                     1, 1, {address});
      }
      expect_fault(board, HEDDLE_FAULT_BUS_ERROR);
      expect_recovery(board);
    }
  };
  sc_core::sc_start();
}

// It accepts the chosen transactions, and never answers them.
tlm::tlm_sync_enum swallow(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& phase,
                           sc_core::sc_time& /*delay*/) {
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

GpuConfig impatient_gpu(bool integrated) {
  GpuConfig config = timed_gpu(integrated);
  config.simulation.stall_cycles = 20'000;
  return config;
}

TEST_P(CycleLevel, SaysWhoWaitsForATargetThatNeverAnswers) {
  Board board("board", impatient_gpu(GetParam()));
  board.program = [&] {
    const auto [words, address] = board.share(64);
    intercept(board, words.last(32), swallow);
    board.launch(board.load(kIncrement), 1, 64, {address});
    expect_fault(board, HEDDLE_FAULT_STALLED);
    std::ostringstream oldest;
    oldest << "the oldest is a read for 0x" << std::hex << address + 128;
    EXPECT_THAT(
        board.log[HEDDLE_LOG_DIAGNOSTIC],
        AllOf(HasSubstr("board.gpu.sm_0, warp 1"), HasSubstr("test.ptx:5"),
              ContainsRegex("l1_0 has 0 requests queued, 1 misses"),
              HasSubstr("sysmem waits for its target to answer 1"), HasSubstr(oldest.str())));
  };
  sc_core::sc_start();
}

TEST_P(CycleLevel, SaysSoWhenAWriteBackIsNeverAnswered) {
  Board board("board", impatient_gpu(GetParam()));
  board.program = [&] {
    const auto [words, address] = board.share(1);
    intercept(board, words, swallow);
    board.launch(board.load(R"(.entry k(.param .u64 word) {
      .reg .u64 p; ld.param.u64 p, [word]; st.global.u32 [p], 1; })"),
                 1, 1, {address});
    sc_core::wait(1, sc_core::SC_MS);
    EXPECT_EQ(sc_core::sc_report_handler::get_count("/Heddle/stall"), 1);
  };
  sc_core::sc_start();
}

TEST_P(CycleLevel, DropsWhatAStalledKernelWrote) {
  Board board("board", impatient_gpu(GetParam()));
  board.program = [&] {
    const auto [written, first] = board.share(32);
    const auto [slow, second] = board.share(32);
    intercept(board, slow, [](tlm::tlm_generic_payload& payload, auto&, auto& delay) {
      payload.set_response_status(tlm::TLM_OK_RESPONSE);
      delay += sc_core::sc_time(1, sc_core::SC_MS);
      return tlm::TLM_COMPLETED;
    });
    board.launch(board.load(R"(.entry k(.param .u64 a, .param .u64 b) {
      .reg .u64 p; .reg .u32 v; ld.param.u64 p, [a]; st.global.u32 [p], 99;
      ld.param.u64 p, [b]; ld.volatile.global.u32 v, [p]; st.global.u32 [p], v; })"),
                 1, 1, {first, second});
    expect_fault(board, HEDDLE_FAULT_STALLED);
    written[0] = 7;
    expect_recovery(board);
    EXPECT_EQ(written[0], 7);
  };
  sc_core::sc_start();
}

TEST_P(CycleLevel, WarnsOfAStallThatItCannotLog) {
  Board board("board", impatient_gpu(GetParam()));
  board.program = [&] {
    const uint64_t address = board.share(256).address;
    board.launch(board.load(kEndless), 1, 32, {address});
    sc_core::wait(100, sc_core::SC_US);
    board.bus.in.on_forward = [](auto&, auto&, auto&) { return tlm::TLM_ACCEPTED; };
    sc_core::wait(1, sc_core::SC_MS);
    EXPECT_EQ(sc_core::sc_report_handler::get_count("/Heddle/fault"), 1);
  };
  sc_core::sc_start();
}

TEST_P(CycleLevel, TakesNoLongSleepForAStall) {
  Board board("board", impatient_gpu(GetParam()));
  board.program = [&] {
    board.launch(board.load(".entry k() { nanosleep.u32 100000; }"), 1, 1, {});
    EXPECT_EQ(heddle_synchronize(board.device), HEDDLE_OK);
  };
  sc_core::sc_start();
}

INSTANTIATE_TEST_SUITE_P(Gpus, CycleLevel, testing::Bool(),
                         [](const auto& test) { return test.param ? "integrated" : "discrete"; });

TEST(TimeResolution, ThatIsTooCoarseIsRefusedOnlyAtCycleLevel) {
  sc_core::sc_set_time_resolution(1, sc_core::SC_NS);
  Board board("board", small_gpu());
  board.program = [&] {
    EXPECT_EQ(run_mixed_kernel(board), mixed_kernel_results());
    board.gpu.set_mode(kTimed);
    board.launch(board.load(".entry k() { ret; }"), 1, 1, {});
    expect_fault(board, HEDDLE_FAULT_BAD_COMMAND);
    EXPECT_THAT(board.log[HEDDLE_LOG_DIAGNOSTIC],
                AllOf(HasSubstr("time resolution"), HasSubstr("1 ns")));
  };
  sc_core::sc_start();
}

}  // namespace
}  // namespace heddle::test
