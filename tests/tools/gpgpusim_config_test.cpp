// The command, given a gpgpusim.config.
#include <nlohmann/json.hpp>

#include "command_fixture.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kSmallGpu = R"(# Two SMs of an old design.
-gpgpu_compute_capability_major 2
-gpgpu_ptx_sim_mode 0
-gpgpu_n_clusters 2
-gpgpu_n_mem 3
-gpgpu_clock_domains 600:600:600:800
-gpgpu_shader_core_pipeline 512:32
-gpgpu_num_sched_per_core 1
-gpgpu_kernel_launch_latency 20000
-gpgpu_cache:dl2 S:8:128:4,L:B:m:L:L,A:16:4,4:0,32
-gpgpu_perfect_mem 1
)";

constexpr const char* kLists =
    "heddle: small gpu: not modelled: -gpgpu_cache:dl2 (set index, merge limit, miss queue); "
    "-gpgpu_perfect_mem\n"
    "heddle: small gpu: changed to fit: compute_capability is 5.0, not 2.0\n";

class GpgpusimCommand : public Command {
 protected:
  void SetUp() override { folder_.write("small gpu/gpgpusim.config", kSmallGpu); }

  nlohmann::json kernel_of(const std::string& options) const {
    const Outcome outcome =
        shell("heddle run --gpu 'small gpu' --stats s.json \"$EXAMPLES\"/saxpy.toml " + options);
    EXPECT_EQ(outcome.status, 0) << outcome.out;
    EXPECT_THAT(outcome.out, HasSubstr("PASS"));
    EXPECT_THAT(outcome.err, StartsWith(kLists));
    return nlohmann::json::parse(folder_.read("s.json"))["kernels"][0];
  }
};

TEST_F(GpgpusimCommand, ConvertsToTomlThatLoadsBack) {
  const Outcome converted = shell("heddle config 'small gpu'");
  EXPECT_EQ(converted.status, 0);
  EXPECT_EQ(converted.err, kLists);
  EXPECT_THAT(converted.out,
              AllOf(HasSubstr("#   -gpgpu_perfect_mem\n"), HasSubstr("count = 2\n")));
  folder_.write("small.toml", converted.out);
  EXPECT_EQ(output_of("heddle config small.toml"),
            converted.out.substr(converted.out.find("schema")));
}

TEST_F(GpgpusimCommand, RunsInTheFilesModeUnlessToldOtherwise) {
  const nlohmann::json timed = kernel_of("");
  EXPECT_GT(timed["cycles"], 20000);
  EXPECT_TRUE(timed.contains("counters"));
  EXPECT_FALSE(kernel_of("--mode lt").contains("counters"));
  EXPECT_LT(kernel_of("--set launch.latency=0")["cycles"], 20000);
}

TEST_F(GpgpusimCommand, ListsOnceForSeveralFiles) {
  const Outcome outcome =
      shell(R"(heddle ptx --gpu 'small gpu' "$EXAMPLES"/saxpy.ptx "$EXAMPLES"/sum.ptx)");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, kLists);
}

TEST_F(GpgpusimCommand, RefusesABadFileWithItsLine) {
  folder_.write("bad.config", "-config \"small gpu/gpgpusim.config\"\n-gpgpu_n_men 4\n");
  expect_refused(
      "heddle run --gpu bad.config \"$EXAMPLES\"/saxpy.toml", 2,
      "heddle: bad.config:2: unknown option '-gpgpu_n_men'; did you mean '-gpgpu_n_mem'?");
}

}  // namespace
}  // namespace heddle::test
