// The bugs of tests/programs/bugs.cu.
#include <fstream>
#include <regex>
#include <set>

#include "command_fixture.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct Bug {
  const char* name;
  const char* problem;  // It starts with the name of its check.
  const char* detail;   // A regular expression.
};

constexpr const char* kOutside = "memory: access out of bounds";
constexpr const char* kFreed = "memory: use after free";
constexpr const char* kBlank = "init: read of uninitialised memory";
constexpr const char* kSharedRace = "race: data race in shared memory";
constexpr const char* kGlobalRace = "race: data race in global memory";
constexpr const char* kBarrier = "sync: divergent barrier";
constexpr const char* kMask = "sync: wrong warp mask";

constexpr Bug kBugs[] = {
    {"global_end", kOutside,
     R"(block \(3,0,0\), thread \(4,0,0\).* 0 bytes after the allocation of 400 bytes)"},
    {"global_neighbour", kOutside, "after the allocation of 1024 bytes.*argument 1.*it lands in"},
    {"managed_end", kOutside, "0 bytes after the allocation of 160 bytes"},
    {"pool_end", kOutside, "0 bytes after the allocation of 192 bytes"},
    {"one_byte", kOutside, "read of 1 byte .*0 bytes after the allocation of 13 bytes"},
    {"registered_end", kOutside, "0 bytes after the allocation of 50 bytes"},
    {"vector_straddles", kOutside, R"(thread \(3,0,0\).* of 60 bytes.*goes 4 bytes past its end)"},
    {"negative_index", kOutside, R"(thread \(0,0,0\).* 4 bytes before the allocation of 256)"},
    {"byte_before", kOutside, "1 byte before the allocation of 256 bytes.*it lands in"},
    {"past_from_middle", kOutside, "0 bytes after the allocation of 256 bytes.*it lands in"},
    {"before_from_middle", kOutside, "1 byte before the allocation of 256 bytes.*it lands in"},
    {"into_other_argument", kOutside, "4 bytes before the allocation of 256 bytes.*it lands in"},
    {"pointer_in_structure", kOutside, R"(thread \(63,0,0\).*it lands in)"},
    {"pointer_in_memory", kOutside, R"(thread \(63,0,0\).*it lands in)"},
    {"returned_reference", kOutside, R"(thread \(63,0,0\).*it lands in)"},
    {"in_toolkit_header", kOutside, "atomic of 4 bytes.*it lands in"},
    {"null_pointer", kOutside, "address 0x0 is in no allocation"},
    {"misaligned", "memory: misaligned access", "2 bytes into the allocation of 16 bytes"},
    {"after_free", kFreed, "allocation of 4 bytes.*freed by the host before the first launch"},
    {"after_async_free", kFreed, "allocation of 4 bytes.*freed by the host"},
    {"device_variable", kOutside,
     "0 bytes after the variable 'first_variable' .128 bytes of global"},
    {"constant_variable", kOutside,
     "of constant memory at .* 0 bytes after the variable 'weights' .32 bytes of constant"},
    {"shared_neighbour", kOutside, "0 bytes after the variable 'b' .128 bytes of shared.*'c'"},
    {"shared_negative", kOutside, "4 bytes before the variable 'b'.*'a'"},
    {"shared_through_call", kOutside, "0 bytes after the variable 'a'.*'b'"},
    {"dynamic_shared", kOutside, "0 bytes after dynamic shared memory .31 bytes"},
    {"local_neighbour", kOutside, "0 bytes after .*32 bytes of local memory"},
    {"local_negative", kOutside, " 4 bytes before .*32 bytes of local memory"},
    {"heap_end", kOutside, "0 bytes after the allocation of 12 bytes.*from malloc"},
    {"heap_after_free", kFreed, "8 bytes into .*from malloc.*freed at .*bugs_memory.h"},
    {"double_free", "memory: double free", "freed at .*bugs_memory.h"},
    {"invalid_free", "memory: invalid free", "4 bytes into the allocation of 12 bytes"},

    {"never_written", kBlank, "64 times"},
    {"short_copy", kBlank, R"(block \(1,0,0\), thread \(31,0,0\).* 252 bytes into.* 1 time:)"},
    {"copied_blanks", kBlank, R"(block \(1,0,0\).* 32 times)"},
    {"reused_block", kBlank, "64 times"},
    {"blank_counter", kBlank, "atomic of 4 bytes of global"},
    {"blank_shared", kBlank, R"(block \(1,0,0\), thread \(0,0,0\).* 252 bytes into .*'tile')"},
    {"blank_local", kBlank, "32 bytes into .*64 bytes of local memory"},
    {"blank_heap", kBlank, "from malloc"},
    {"unrolled_copy", kBlank, "44 bytes into.* 1 time:"},
    {"unrolled_bytes", kBlank, "11 bytes into.* 1 time:"},
    {"blank_byte", kBlank, "23 bytes into.* 1 time:"},
    {"blank_member", kBlank, "60 bytes into.* 1 time:"},
    {"copied_local", kBlank, "32 bytes of local memory.* 1 time:"},
    {"only_compared", kBlank, "124 bytes into .*'tile'"},

    {"missing_barrier", kSharedRace, "is not ordered with the .*'tile'"},
    {"write_after_read", kSharedRace, "'tile'"},
    {"within_a_warp", kSharedRace, R"(thread \(15,0,0\).*thread \(16,0,0\).* 2 times)"},
    {"volatile_data", kSharedRace, "volatile write"},
    {"plain_and_atomic", kSharedRace, "atomic at .*'total'"},
    {"lost_update", kGlobalRace, "allocation of 4 bytes"},
    {"narrow_atomic", kGlobalRace, "atomic of block scope"},
    {"different_values", kGlobalRace, "write at .* with the write at"},
    {"one_shared_byte", kGlobalRace, "1 byte into.* 1 time:"},
    {"in_place", kGlobalRace, "128 bytes into the allocation of 384 bytes"},
    {"missing_fence", kGlobalRace, R"(read at .* block \(1,0,0\).* write at .* block \(0,0,0\))"},
    {"narrow_fence", kGlobalRace, R"(read at .* block \(1,0,0\).* write at .* block \(0,0,0\))"},
    {"two_locks", kGlobalRace, "argument 2"},
    {"early_count", kGlobalRace, "argument 1"},
    {"outside_the_barrier", kSharedRace, "32 times"},
    {"unawaited", kSharedRace, "asynchronous copy"},
    {"after_arriving", kSharedRace, "'tile'"},
    {"read_after_atomics", kGlobalRace, "allocation of 4 bytes"},
    {"unfenced_volatile", kGlobalRace, "volatile read at .* volatile write at"},
    {"volatile_message", kGlobalRace, "volatile read at .* volatile write at"},
    {"volatile_maximum", kSharedRace, "'best'"},
    {"volatile_values", kGlobalRace, "volatile write at .* volatile write at"},

    {"some_threads", kBarrier, R"(for thread \(16,0,0\), which went past.* 16 times)"},
    {"some_warps", kBarrier, R"(for thread \(32,0,0\), which went past.* 32 times)"},
    {"uneven_rounds", kBarrier, R"(for thread \(36,0,0\), which went past.* 28 times)"},
    {"branch_to_the_end", kBarrier, R"(for thread \(40,0,0\), which went past.* 24 times)"},
    {"past_and_on", kBarrier, R"(for thread \(16,0,0\), which went past.* 8 times)"},
    {"after_a_guard", kBarrier, R"(for thread \(16,0,0\), which went past.* 24 times)"},
    {"different_barriers", kBarrier, "and another at"},
    {"barrier_too_large", kBarrier, "2 of its 3 warps"},
    {"own_lane", kMask, "own lane, 16"},
    {"masks_differ", kMask, "names lane 0, which gives the mask 0x0000ffff"},
    {"lanes_go_past", kMask, R"(for thread \(16,0,0\), which went past)"},
    {"lanes_wait_elsewhere", kMask, "never arrive"},
    {"absent_lane", kMask, "reads lane 20"},
    {"sum_of_absent_lanes", kMask, "reads lane 16"},
};

constexpr std::array kRuns = {R"("$PROBES/bugs")", R"("$PROBES/bugs_debug")",
                              R"(--mode at --gpu rtx2060 "$PROBES/bugs")",
                              R"(--mode at --gpu orin "$PROBES/bugs_debug")",
                              R"(--set simulation.optimise=false "$PROBES/bugs")"};

using Lines = std::set<std::string>;

Lines marked_lines(const std::string& name, const std::string& check) {
  const std::string file = fmt::format("bugs_{}.h", check);
  std::ifstream source(HEDDLE_SOURCES "/" + file);
  Lines lines;
  int number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    const size_t comment = line.find("  // ");
    if (comment != line.npos && (line + " ").find(fmt::format(" {} ", name), comment) != line.npos)
      lines.insert(fmt::format("{}:{}", file, number));
  }
  return lines;
}

Lines find_all(const std::string& text, const char* pattern) {
  const std::regex wanted(pattern);
  Lines found;
  for (std::sregex_iterator at(text.begin(), text.end(), wanted), end; at != end; ++at)
    found.insert((*at)[1]);
  return found;
}

class Planted : public Command, public testing::WithParamInterface<Bug> {};

TEST_P(Planted, IsFoundAtItsLinesAndNowhereElse) {
  const auto& [name, problem, detail] = GetParam();
  const std::string check(problem, std::strchr(problem, ':'));
  for (const char* run : kRuns) {
    const Outcome outcome = shell(fmt::format("heddle run --check {} {} {}", check, run, name));
    SCOPED_TRACE(fmt::format("{}\n{}", run, outcome.err));
    EXPECT_EQ(outcome.status, 5);
    EXPECT_EQ(outcome.out, "1 ran\n");
    EXPECT_THAT(outcome.err, ContainsRegex(detail));
    const std::string summary = outcome.err.substr(outcome.err.rfind("heddle: ") + 1);
    EXPECT_EQ(find_all(summary, R"(times?: (.*?) at )"), Lines{problem});
    EXPECT_EQ(find_all(summary, R"(([\w.]+:\d+))"), marked_lines(name, check));
  }
}

INSTANTIATE_TEST_SUITE_P(Checks, Planted, testing::ValuesIn(kBugs),
                         [](const auto& bug) { return std::string(bug.param.name); });

class Checks : public Command {};

TEST_F(Checks, CorrectTwinsGiveNothingAndTakeTheSameCycles) {
  for (const char* run : kRuns) {
    SCOPED_TRACE(run);
    const std::string out = output_of(fmt::format("heddle run --stats plain.json {}", run));
    EXPECT_GT(std::stoul(out), std::size(kBugs));
    EXPECT_EQ(output_of(fmt::format("heddle run --check all --stats checked.json {}", run)), out);
    EXPECT_THAT(folder_.read("plain.json"), HasSubstr("cycles"));
    EXPECT_TRUE(folder_.read("plain.json") == folder_.read("checked.json"));
  }
}

TEST_F(Checks, ALeakOnlyWarns) {
  const Outcome outcome = shell(R"(heddle run --check memory "$PROBES/bugs" leak)");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("warning: leak: 1258 bytes in 3 allocations"),
                                 HasSubstr("1234 bytes of device memory"),
                                 ContainsRegex("12 bytes from malloc.. at .*bugs_memory.h")));
  output_of(R"(heddle run --check race,init,sync "$PROBES/bugs" leak)");
}

TEST_F(Checks, EachKeepsToItsOwnBugs) {
  output_of(R"(heddle run --check memory,init,sync "$PROBES/bugs" lost_update)");
  output_of(R"(heddle run --check race,init,sync "$PROBES/bugs" global_end)");
  output_of(R"(heddle run --check memory,race,sync "$PROBES/bugs" never_written)");
  output_of(R"(heddle run --check memory,race,init "$PROBES/bugs" some_warps)");
}

TEST_F(Checks, AFaultIsOneFindingAndNoLeak) {
  const Outcome outcome = shell(R"(heddle run --check all "$PROBES/faults" wild_load)");
  EXPECT_EQ(outcome.status, 5);
  EXPECT_THAT(outcome.err, HasSubstr("1 finding in all"));
  EXPECT_THAT(shell(R"(heddle run --check all "$PROBES/bugs" misaligned)").err,
              AllOf(HasSubstr("1 finding in all"), Not(HasSubstr("leak"))));
}

TEST_F(Checks, TheStatusOutlastsAnAbort) {
  EXPECT_EQ(shell(R"(heddle run --check memory "$PROBES/bugs" global_end abort)").status, 5);
  EXPECT_EQ(shell(R"(heddle run --check sync "$PROBES/bugs" global_end abort; exit $?)").status,
            128 + SIGABRT);
}

}  // namespace
}  // namespace heddle::test
