// The outputs in GPGPU-Sim's formats, against --stats and against what their readers insist on.
#include <algorithm>
#include <numeric>

#include "observed_run.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using Values = std::vector<uint64_t>;
using GpgpuSim = ObservedRun;

// What follows `prefix` on each line that starts with it.
Values values_after(const std::string& text, const std::string& prefix) {
  Values values;
  for (const std::string& line : lines_of(text)) {
    if (line.starts_with(prefix)) values.push_back(std::stoull(line.substr(prefix.size())));
  }
  return values;
}

uint64_t sum_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), uint64_t{0});
}

TEST_F(GpgpuSim, StatisticsAreCumulative) {
  const std::string out = run(std::string(kCycleLevel) + "--gpgpusim-stats");
  const auto running_sum = [this](const std::string& pointer) {
    Values sums;
    for (const nlohmann::json& kernel : kernels())
      sums.push_back(kernel.at(nlohmann::json::json_pointer(pointer)));
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    return sums;
  };
  for (const auto& [line, field] :
       {std::pair("gpu_tot_sim_cycle = ", "/cycles"),
        {"gpu_tot_sim_insn = ", "/thread_instructions"},
        {"gpgpu_n_tot_w_icount = ", "/warp_instructions"},
        {"gpgpu_n_shmem_bkconflict = ", "/counters/shared.conflicts"},
        {"\tL2_cache_stats_breakdown[GLOBAL_ACC_R][HIT] = ", "/counters/l2.read_hits"},
        {"\tL2_cache_stats_breakdown[GLOBAL_ACC_R][MISS] = ", "/counters/l2.read_misses"},
        {"\tL2_cache_stats_breakdown[GLOBAL_ACC_W][HIT] = ", "/counters/l2.write_hits"},
        {"\tL2_cache_stats_breakdown[GLOBAL_ACC_W][TOTAL_ACCESS] = ", "/counters/l2.write_sectors"},
        {"\tTotal_core_cache_stats_breakdown[GLOBAL_ACC_R][MISS] = ",
         "/counters/l1.read_misses"}}) {
    EXPECT_EQ(values_after(out, line), running_sum(field)) << line;
  }
  EXPECT_EQ(values_after(out, "total dram reads = "), Values(3, kThreads));
  EXPECT_EQ(values_after(out, "kernel_launch_uid = "), (Values{1, 2, 3}));
  EXPECT_EQ(values_after(out, "averagemflatency = ").back(),
            counter_of_all("memory.latency_cycles") / counter_of_all("memory.transactions"));
  EXPECT_THAT(out, testing::ContainsRegex("GPGPU-Sim.*\\[build heddle-[0-9.]+\\]\n"));
  EXPECT_THAT(out, HasSubstr("\nkernel_name = other \n"));
  EXPECT_THAT(out, testing::EndsWith("\nGPGPU-Sim: *** exit detected ***\n"));
}

TEST_F(GpgpuSim, LooselyTimedStatisticsLeaveOutWhatIsNotCounted) {
  const std::string out = run("--gpgpusim-stats");
  EXPECT_EQ(values_after(out, "gpu_sim_cycle = ").at(2), kernels()[2]["cycles"]);
  EXPECT_THAT(out, Not(HasSubstr("L2_")));
  EXPECT_THAT(out, Not(HasSubstr("break due to")));
  EXPECT_THAT(
      shell(command("--gpgpusim-stats --max-cycles 151 b.toml")).out,
      HasSubstr("\nGPGPU-Sim: ** break due to reaching the maximum cycles (or instructions) **\n"));
}

TEST_F(GpgpuSim, AerialVisionsLogKeepsItsReadersRulesAndAddsUp) {
  // With the second interval, each kernel is a single sample.
  for (const int interval : {200, 100'000}) {
    run(fmt::format("--mode at --set l2.size=32KiB --aerialvision 'a v/' --interval {}", interval));
    const std::string log = output_of("gzip -dc 'a v/gpgpusim_visualizer.log.gz'");
    std::map<std::string, ptrdiff_t> widths;
    for (const std::string& line : lines_of(log)) {
      ASSERT_THAT(line, testing::MatchesRegex("[A-Za-z_0-9]+:( [0-9]{1,9})+"));
      const ptrdiff_t width = std::ranges::count(line, ' ');
      if (line.starts_with("CFLog")) continue;
      EXPECT_GE(width, std::exchange(widths[line.substr(0, line.find(':'))], width)) << line;
    }
    EXPECT_EQ(widths["WarpDivergenceBreakdown"], 11);
    for (const char* stack :
         {"WarpIssueSlotBreakdown", "WarpIssueDynamicIdBreakdown", "LDmemlatdist", "STmemlatdist"})
      EXPECT_GT(widths[stack], 0) << stack;

    const Values counts = values_after(log, "globalcyclecount: ");
    Values cycles, expected;
    for (size_t i = 0; i < counts.size(); ++i) {
      if (i + 1 == counts.size() || counts[i + 1] <= counts[i]) cycles.push_back(counts[i]);
    }
    for (const nlohmann::json& kernel : kernels()) expected.push_back(kernel["cycles"]);
    EXPECT_EQ(cycles, expected);
    for (const auto& [key, name] : {std::pair("ltworeadhit: ", "l2.read_hits"),
                                    {"ltworeadmiss: ", "l2.read_misses"},
                                    {"ltwowritehit: ", "l2.write_hits"},
                                    {"ltwowritemiss: ", "l2.write_misses"}}) {
      EXPECT_EQ(sum_of(values_after(log, key)), counter_of_all(name)) << key;
    }
    EXPECT_EQ(values_after(log, "averagemflatency: ").back(),
              counter_of_all("memory.latency_cycles") / counter_of_all("memory.transactions"));
  }
}

TEST_F(GpgpuSim, AerialVisionsLinesReferToItsCopyOfThePtx) {
  run(std::string(kCycleLevel) + "--aerialvision av");
  EXPECT_EQ(folder_.read("av/module1.ptx"), folder_.read("k.ptx"));
  const std::string costs = folder_.read("av/gpgpu_inst_stats.txt");
  EXPECT_THAT(costs,
              testing::StartsWith("kernel line : count latency dram_traffic smem_bk_conflicts "));
  // Both launches count; only the first misses in L2.
  EXPECT_THAT(costs, testing::ContainsRegex(fmt::format(
                         "\nmodule1.ptx {} : {} [0-9]+ {} 0 0 {} {} [0-9]+ 0\n",
                         ptx_line("ld.global"), 2 * kThreads, kThreads, 2 * kThreads, 2 * kWarps)));
  EXPECT_THAT(costs, testing::ContainsRegex(
                         fmt::format("\nmodule1.ptx {} : [0-9]+ [0-9]+ 0 {} {} 0 0 0 0\n",
                                     ptx_line("st.shared"), 2 * kThreads, 2 * kWarps)));
}

}  // namespace
}  // namespace heddle::test
