#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <string>

#include "scratch_folder.h"

namespace heddle::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs shell commands in a scratch folder. `heddle` is the built command, $EXAMPLES the folder of
// example testbenches and $PROBES that of the programs built from probe.cu.
class Command : public testing::Test {
 protected:
  Outcome shell(const std::string& line) const {
    setenv("HEDDLE", HEDDLE_COMMAND, 1);
    setenv("EXAMPLES", HEDDLE_EXAMPLES, 1);
    setenv("PROBES", HEDDLE_PROBES, 1);
    setenv("SCRATCH", folder_.path("").c_str(), 1);
    const int status = std::system(
        fmt::format(R"(heddle() {{ "$HEDDLE" "$@"; }}; cd "$SCRATCH"; ({}) >out 2>err)", line)
            .c_str());
    return {WEXITSTATUS(status), folder_.read("out"), folder_.read("err")};
  }

  std::string output_of(const std::string& line) const {
    const Outcome outcome = shell(line);
    EXPECT_EQ(outcome.status, 0) << line << '\n' << outcome.out;
    EXPECT_EQ(outcome.err, "") << line;
    return outcome.out;
  }

  void expect_refused(const std::string& line, int status, const std::string& cause) const {
    const Outcome outcome = shell(line);
    EXPECT_EQ(outcome.status, status) << line;
    EXPECT_THAT(outcome.err, testing::HasSubstr(cause)) << line;
    EXPECT_EQ(outcome.out, "") << line;
  }

  void write_script(const std::string& name, const std::string& text) const {
    std::filesystem::permissions(folder_.write(name, text), std::filesystem::perms::owner_all);
  }

  ScratchFolder folder_;
};

}  // namespace heddle::test
