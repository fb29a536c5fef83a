// Runs `heddle soc` as a user does. $EXAMPLES holds the example firmware, and $PROBES that of the
// folder firmware/.
#include <nlohmann/json.hpp>

#include "command_fixture.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::MatchesRegex;

constexpr const char* kPassed = "PASS: [1-9][0-9]* checks\n";

class Soc : public Command {
 protected:
  // Builds a.elf with no library. Each instruction takes four bytes, from 0x80000000.
  void assemble(const std::string& code, const std::string& options = "") const {
    folder_.write("a.s", ".globl _start\n_start: " + code + "\n");
    output_of(
        fmt::format("'{}' -march=rv64g -mno-relax -nostdlib -Ttext=0x80000000 {} a.s -o a.elf",
                    HEDDLE_RISCV_GCC, options));
  }

  void expect_ending(const std::string& code, int status, const std::string& message) const {
    assemble(code);
    expect_refused("heddle soc a.elf", status, message);
  }

  void expect_not_firmware(const std::string& cause) const {
    expect_refused("heddle soc a.elf", 2, "a.elf is not RV64 firmware for this SoC: " + cause);
  }

  nlohmann::json kernels() const {
    return nlohmann::json::parse(folder_.read("s.json"))["kernels"];
  }
};

std::string finish(uint32_t word) {
  return fmt::format("li t0, 0x100000; li t1, {}; sw t1, 0(t0); ebreak", word);
}

class EachGpu : public Soc,
                public testing::WithParamInterface<std::tuple<const char*, const char*>> {
 protected:
  std::string run(const std::string& firmware) const {
    const auto [gpu, mode] = GetParam();
    return output_of(fmt::format(
        "heddle soc --gpu {} --mode {} --set simulation.check_protocol=true --stats s.json {}", gpu,
        mode, firmware));
  }
};

INSTANTIATE_TEST_SUITE_P(
    Soc, EachGpu, testing::Combine(testing::Values("orin", "v100"), testing::Values("lt", "at")),
    [](const auto& test) {
      return fmt::format("{}_{}", std::get<0>(test.param), std::get<1>(test.param));
    });

TEST_P(EachGpu, SaxpySleepsUntilTheInterrupt) {
  EXPECT_THAT(run(R"("$EXAMPLES"/saxpy.elf)"),
              MatchesRegex("PASS saxpy: 4096 of 4096 right .*; interrupts: 1\n"));
  ASSERT_EQ(kernels().size(), 1);
  const nlohmann::json kernel = kernels()[0];
  EXPECT_EQ(kernel["name"], "saxpy");
  EXPECT_EQ(kernel["mode"], std::get<1>(GetParam()));
  EXPECT_EQ(kernel["thread_instructions"], 4096 * 14);
}

TEST_P(EachGpu, ChecksChangeNothingInCorrectFirmware) {
  const std::string out = run(R"("$EXAMPLES"/saxpy.elf)");
  const nlohmann::json plain = kernels();
  const auto [gpu, mode] = GetParam();
  const Outcome checked = shell(fmt::format(
      R"(heddle soc --gpu {} --mode {} --check all --stats s.json "$EXAMPLES"/saxpy.elf)", gpu,
      mode));
  EXPECT_EQ(checked.status, 0) << checked.err;
  EXPECT_EQ(checked.out, out);
  EXPECT_EQ(kernels(), plain);
}

TEST_P(EachGpu, AFindingOverridesTheFirmwaresStatus) {
  const auto [gpu, mode] = GetParam();
  const Outcome outcome = shell(fmt::format(
      R"(heddle soc --gpu {} --mode {} --check memory "$PROBES"/overrun.elf)", gpu, mode));
  EXPECT_EQ(outcome.status, 5);
  EXPECT_THAT(outcome.out, MatchesRegex(kPassed));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("at k.ptx:6 by block (0,0,0), thread (31,0,0)"),
                                 HasSubstr("0 bytes after the allocation of 124 bytes"),
                                 HasSubstr("leak: 124 bytes")));
}

TEST_P(EachGpu, SharesRamWithARunningKernel) {
  EXPECT_EQ(run(R"("$EXAMPLES"/shared_ram.elf)"),
            "PASS shared_ram: the CPU and one kernel shared 16 rounds\n");
}

TEST_P(EachGpu, RecoversFromAFault) {
  EXPECT_THAT(run(R"("$EXAMPLES"/recovery.elf)"),
              AllOf(HasSubstr("recovery.ptx:11"), HasSubstr("\nPASS recovery: fault 1 at 0xbad0")));
  ASSERT_EQ(kernels().size(), 2);
  EXPECT_EQ(kernels()[0]["completed"], false);
  EXPECT_EQ(kernels()[1]["completed"], true);
}

TEST_P(EachGpu, ReachesOnlyWhatIsMapped) {
  EXPECT_THAT(run(R"("$PROBES"/gpu_access.elf)"), MatchesRegex(kPassed));
}

TEST_F(Soc, SystemAtomicsLoseNothingInLtAndWarnInAt) {
  EXPECT_THAT(output_of(R"(heddle soc "$PROBES"/atomics.elf)"), MatchesRegex(kPassed));
  EXPECT_THAT(shell(R"(heddle soc --mode at "$PROBES"/atomics.elf)").err,
              HasSubstr("a system-scope atomic is a read and then a write"));
}

TEST_F(Soc, ExecutesRv64gc) {
  EXPECT_THAT(output_of(R"(heddle soc "$PROBES"/instructions.elf)"), MatchesRegex(kPassed));
}

TEST_F(Soc, TakesExceptions) {
  EXPECT_THAT(output_of(R"(heddle soc "$PROBES"/traps.elf)"), MatchesRegex(kPassed));
}

TEST_F(Soc, HasATimerAPlicAndAUart) {
  EXPECT_THAT(output_of(R"(heddle soc "$PROBES"/devices.elf)"), MatchesRegex(kPassed));
}

TEST_F(Soc, TheBoardCompletesTheCLibrary) {
  const Outcome outcome = shell(R"(heddle soc "$PROBES"/library.elf)");
  EXPECT_THAT(outcome.out, MatchesRegex(std::string(kPassed) + "assertion .checks == 0. failed.*"));
  EXPECT_EQ(outcome.status, 1);
}

TEST_F(Soc, TheFirmwareSetsTheStatus) {
  for (const auto& [word, status] :
       {std::pair{0x5555, 0}, {0x2A3333, 42}, {0x3333, 1}, {0x1003333, 1}}) {
    assemble(finish(word));
    const Outcome outcome = shell("heddle soc a.elf");
    EXPECT_EQ(outcome.status, status) << word;
    EXPECT_EQ(outcome.out + outcome.err, "");
  }
  expect_ending(finish(0x7777), 4, "a reboot, which is not supported");
}

TEST_F(Soc, TheUartPassesEveryByteOn) {
  assemble("li t0, 0x10000000; li t2, 256; 1: sb t1, 0(t0); addi t1, t1, 1; bne t1, t2, 1b;" +
           finish(0x5555));
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(output_of("heddle soc a.elf"), bytes);
  expect_refused("heddle soc a.elf >/dev/full", 4, "cannot write: No space left");
}

TEST_F(Soc, ATrapWithNoHandlerGivesItsCauseAndPc) {
  expect_ending("nop; .4byte 0xFFFFFFFF", 1,
                "no handler: illegal instruction 0xffffffff (mcause 0x2) at pc 0x80000004");
  expect_ending("nop; nop; ecall", 1, "environment call (mcause 0xb) at pc 0x80000008");
  expect_ending("ld t0, 16(zero)", 1, "load access fault on 0x10 (mcause 0x5) at pc 0x80000000");
  expect_ending("ret", 1, "instruction access fault (mcause 0x1) at pc 0x0");
  expect_ending("li t0, 128; csrw mie, t0; csrsi mstatus, 8; nop", 1,
                "timer interrupt (mcause 0x8000000000000007) at pc 0x8000000c");

  const Outcome outcome = shell(R"(heddle soc "$PROBES"/unhandled.elf)");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err,
            "heddle: a CPU trap has no handler: store access fault on 0x1234 (mcause 0x7) at pc " +
                outcome.out + "\n");
}

TEST_F(Soc, AHandlerThatKeepsTrappingGivesTheFirstCause) {
  expect_ending("li t0, 64; csrw mtvec, t0; ecall", 1,
                "at pc 0x40, after environment call (mcause 0xb) at pc 0x80000008");
}

TEST_F(Soc, OtherPrivilegeModesAreRefused) {
  expect_ending("csrw mstatus, zero; mret", 4, "user and supervisor modes are not supported");
}

TEST_F(Soc, FirmwareThatSleepsForEverEnds) {
  expect_ending("nop; wfi", 1, "waits for ever in the wfi at pc 0x80000004");
  expect_ending("j .", 1, "waits for ever in the empty loop at pc 0x80000000");
  expect_ending("li t0, 0x2004000; li t1, -1; sd t1, 0(t0); csrw mie, t1; wfi", 1,
                "no interrupt can wake it (mie is 0x888)");
  // This one listens to the GPU, which has nothing to do.
  expect_ending(
      "li t1, 1; li t0, 0xC000080; sw t1, 0(t0); li t0, 0xC002004; sw t1, 0(t0);"
      "li t1, 0x800; csrw mie, t1; wfi",
      1, "no interrupt can wake it (mie is 0x800)");
}

TEST_F(Soc, TheCycleLimitStopsAKernelAndTheCpu) {
  expect_refused(R"(heddle soc --max-cycles 3000000 --stats s.json "$PROBES"/spinning_kernel.elf)",
                 3, "the limit of 3000000 cycles (--max-cycles) was reached in kernel k");
  ASSERT_EQ(kernels().size(), 1);
  EXPECT_EQ(kernels()[0]["completed"], false);

  assemble("1: nop; j 1b");
  expect_refused("heddle soc --max-cycles 5000 a.elf", 3, "was reached by the CPU at pc 0x8000000");
}

TEST_F(Soc, SettingsReachTheGpu) {
  const auto cycles = [&](int latency) {
    output_of(fmt::format(
        R"(heddle soc --set launch.latency={} --stats s.json "$EXAMPLES"/saxpy.elf)", latency));
    return kernels()[0]["cycles"].get<double>();
  };
  EXPECT_NEAR(cycles(50000) - cycles(10000), 40000, 10);
  expect_refused("heddle soc --set sm.cuont=1 a.elf", 2, "sm.count");
  expect_refused("heddle soc --set memory.external=true a.elf", 2, "memory.external");
  expect_refused(R"(heddle soc --stats no/s.json "$EXAMPLES"/saxpy.elf)", 2, "no/s.json");
}

TEST_F(Soc, WritesTracesAndTimelines) {
  EXPECT_THAT(shell(R"(heddle soc --trace liveness --timeline t.json "$EXAMPLES"/saxpy.elf)").err,
              HasSubstr("kernel_end launch=1 name=saxpy completed=yes"));
  EXPECT_TRUE(nlohmann::json::accept(folder_.read("t.json")));
  expect_refused(R"(heddle soc --vcd no/w.vcd "$EXAMPLES"/saxpy.elf)", 2, "no/w.vcd");
}

TEST_F(Soc, RunsTheSameEachTime) {
  const std::string line =
      R"(heddle soc --gpu orin --mode at --stats s.json "$EXAMPLES"/shared_ram.elf && cat s.json)";
  const std::string first = output_of(line);
  EXPECT_THAT(first, ContainsRegex("\"cycles\":[1-9]"));
  EXPECT_EQ(output_of(line), first);
}

TEST_F(Soc, PathsMayHaveSpaces) {
  EXPECT_THAT(output_of(R"(mkdir 'my bin' && cp "$HEDDLE" "$HEDDLE-soc" 'my bin' &&
                           cp "$EXAMPLES"/saxpy.elf 'my firmware.elf' &&
                           heddle config orin >'my gpu.toml' &&
                           'my bin/heddle' soc --gpu 'my gpu.toml' --stats 'my stats' 'my firmware.elf')"),
              HasSubstr("PASS saxpy"));
  EXPECT_THAT(folder_.read("my stats"), HasSubstr("saxpy"));
}

TEST_F(Soc, RefusesFilesThatAreNotRv64Firmware) {
  expect_refused("heddle soc a.elf", 2, "cannot read a.elf: No such file");
  expect_refused("heddle soc .", 2, "cannot read .: Is a directory");
  for (const char* text : {"", "int main() {}\n"}) {
    folder_.write("a.elf", text);
    expect_not_firmware("it is not an ELF file");
  }
  output_of(R"(cp "$HEDDLE" a.elf)");
  expect_not_firmware("it is built for ");
  for (const auto& [options, cause] :
       {std::pair{"-march=rv32i -mabi=ilp32", "it is built for RV32"},
        {"-mbig-endian", "it is built for big-endian RISC-V"},
        {"-c", "it is an object file"},
        {"-Ttext=0x10000", "its segment of 4100 bytes at 0xf000 lies outside RAM"},
        {"-Wl,-e,0x90000000", "it has no instruction at its entry point, 0x90000000"}}) {
    assemble("nop", options);
    expect_not_firmware(cause);
  }
}

TEST_F(Soc, RefusesFirmwareThatIsCutOff) {
  assemble(finish(0x5555));
  const std::string whole = folder_.read("a.elf");
  for (const size_t bytes : {size_t{20}, size_t{100}, size_t{4100}, whole.size() - 1}) {
    folder_.write("a.elf", whole.substr(0, bytes));
    expect_refused("heddle soc a.elf", 2, "is cut off");
  }
}

}  // namespace
}  // namespace heddle::test
