// The heddle command on programs that nvcc built.

#include "command_fixture.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

using Program = Command;

constexpr const char* kGreeting = "Heddle V100, 80 SMs\nhello from the GPU\n";

TEST_F(Program, GetsTheConfigurationAndItsOwnArguments) {
  EXPECT_EQ(output_of("heddle run --gpu a100 --set sm.count=7 \"$PROBES\"/plain "
                      "--gpu x -- --help '[a,b]' '' 'c d' config"),
            "Heddle A100, 7 SMs\n<--gpu>\n<x>\n<-->\n<--help>\n<[a,b]>\n<>\n<c d>\n<config>\n"
            "hello from the GPU\n");
}

TEST_F(Program, IsFoundOnThePathOrHere) {
  EXPECT_EQ(output_of("PATH=\"$PROBES\" heddle run -- plain"), kGreeting);
  EXPECT_EQ(output_of("cp \"$PROBES\"/plain here && heddle run here"), kGreeting);
}

TEST_F(Program, KeepsItsStreamsAndItsStatus) {
  const Outcome outcome = shell("echo in | heddle run sh -c 'cat; echo err >&2; exit 200'");
  EXPECT_EQ(outcome.status, 200);
  EXPECT_EQ(outcome.out, "in\n");
  EXPECT_EQ(outcome.err, "err\n");
}

TEST_F(Program, MayBeAScriptThatStartsOne) {
  write_script("start", "#!/bin/sh\ncd / && \"$PROBES\"/plain\n");
  EXPECT_EQ(output_of("heddle run --stats s.json ./start"), kGreeting);
  EXPECT_THAT(folder_.read("s.json"), HasSubstr("_Z5greeti"));
  output_of("heddle run --stats s.json true");
  EXPECT_THAT(folder_.read("s.json"), testing::Not(HasSubstr("greet")));
  write_script("windows", "#!/bin/sh\r\ntrue\r\n");
  expect_refused("heddle run ./windows", 2, "CRLF");
}

TEST_F(Program, WithAnRpathToNvidiasRuntimeStillGetsHeddles) {
  EXPECT_EQ(output_of("heddle run \"$PROBES\"/rpath"), kGreeting);
  // The scratch folder's name has a space.
  EXPECT_EQ(output_of(R"(mkdir bin && cp "$HEDDLE" bin && cp -a "${HEDDLE%/*}/../lib" . &&
                         bin/heddle run "$PROBES"/rpath)"),
            kGreeting);
}

TEST_F(Program, IsToldWhichFlagToChange) {
  expect_refused("heddle run \"$PROBES\"/static", 2, "-cudart shared");
  expect_refused("heddle run \"$PROBES\"/no_ptx", 2, "code=compute_");
}

TEST_F(Program, DoesNotStartIfTheStatisticsCannotBeWritten) {
  expect_refused("heddle run --stats absent/s.json \"$PROBES\"/plain", 2, "absent/s.json");
  expect_refused("mkdir d && heddle run --stats d \"$PROBES\"/plain", 2, "directory");
}

TEST_F(Program, StopsAtTheCycleLimit) {
  const Outcome outcome = shell("heddle run --max-cycles 6000 \"$PROBES\"/plain");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("cycle"));
}

TEST_F(Program, HasItsKernelsListedHoweverItIsPacked) {
  for (const std::string probe : {"plain", "rpath", "static", "relocatable"}) {
    EXPECT_THAT(output_of("heddle ptx \"$PROBES\"/" + probe),
                HasSubstr(".sm_75.ptx): 1 kernel\n  _Z5greeti\n"));
  }
  expect_refused("heddle ptx \"$PROBES\"/no_ptx", 2, "no PTX");
}

}  // namespace
}  // namespace heddle::test
