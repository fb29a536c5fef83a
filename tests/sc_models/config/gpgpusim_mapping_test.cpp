// What GPGPU-Sim's options become. Each expected value is worked out from the format's definition.
#include <array>
#include <bit>
#include <random>

#include "gpgpusim_fixture.h"
#include "sc_models/config/gpgpusim/known_options.h"

namespace heddle::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

using GpgpusimMapping = GpgpusimFile;

constexpr uint64_t kKiB = 1024;

TEST_F(GpgpusimMapping, DescribesTheSms) {
  const GpuConfig config = load(R"(
      -gpgpu_compute_capability_major 8 -gpgpu_compute_capability_minor 9
      -gpgpu_ptx_force_max_capability 89
      -gpgpu_n_clusters 5 -gpgpu_n_cores_per_cluster 3
      -gpgpu_clock_domains 1000:1100.0:1200:2500.5
      -gpgpu_shader_core_pipeline 768:32 -gpgpu_shader_cta 12
      -gpgpu_shader_registers 32768 -gpgpu_registers_per_block 32768
      -gpgpu_num_sched_per_core 2 -gpgpu_num_reg_banks 6 -gpgpu_scheduler lrr
      -gpgpu_kernel_launch_latency 700)");
  EXPECT_EQ(config.compute_capability, 89);
  EXPECT_EQ(config.sm.count, 15);
  EXPECT_EQ(config.sm.clock, 1'000'000'000);
  EXPECT_EQ(config.crossbar.clock, 1'100'000'000);
  EXPECT_EQ(config.l2.clock, 1'200'000'000);
  EXPECT_EQ(config.memory.clock, 2'500'500'000);
  EXPECT_EQ(config.sm.max_threads, 768);
  EXPECT_EQ(config.sm.max_blocks, 12);
  EXPECT_EQ(config.sm.registers, 32768);
  EXPECT_EQ(config.sm.schedulers, 2);
  EXPECT_EQ(config.sm.register_banks, 3);
  EXPECT_EQ(config.sm.scheduler, "loose_round_robin");
  EXPECT_EQ(config.launch.latency, 700);
  EXPECT_THAT(config.conversion.unmodelled,
              ElementsAre("-gpgpu_n_cores_per_cluster (shared port)"));
  EXPECT_THAT(config.conversion.adjusted, IsEmpty());
}

TEST_F(GpgpusimMapping, ChoosesTheMode) {
  EXPECT_EQ(load("-gpgpu_ptx_sim_mode 0").simulation.mode, Mode::kCycleLevel);
  EXPECT_EQ(load("-gpgpu_ptx_sim_mode 1").simulation.mode, Mode::kLooselyTimed);
}

TEST_F(GpgpusimMapping, TakesTheNearestScheduler) {
  EXPECT_EQ(load("-gpgpu_scheduler gto").sm.scheduler, "greedy_then_oldest");
  const GpuConfig two_level = load("-gpgpu_scheduler two_level_active:6:0:1");
  EXPECT_EQ(two_level.sm.scheduler, "two_level");
  EXPECT_THAT(two_level.conversion.unmodelled, ElementsAre("-gpgpu_scheduler (parameters)"));
  EXPECT_THAT(load("-gpgpu_scheduler rrr").conversion.adjusted,
              ElementsAre("sm.scheduler is loose_round_robin, not rrr"));
}

TEST_F(GpgpusimMapping, LanesAreAWarpPerInitiationInterval) {
  const GpuConfig config = load(R"(
      -gpgpu_num_int_units 2 -ptx_opcode_initiation_int 4,4,8,8,4,4 -ptx_opcode_latency_int 5,5,5,5,5
      -gpgpu_num_sp_units 6 -ptx_opcode_initiation_fp 2,2,2,2,2 -ptx_opcode_latency_fp 3,7,7,7,40
      -gpgpu_num_dp_units 1 -ptx_opcode_initiation_dp 16,16,16,16,16 -ptx_opcode_latency_dp 9,9,9,9,9
      -gpgpu_num_sfu_units 3 -ptx_opcode_initiation_sfu 8 -ptx_opcode_latency_sfu 33)");
  const GpuConfig::Units& units = config.units;
  EXPECT_THAT(
      (std::array{units.integer.lanes, units.fp32.lanes, units.fp64.lanes, units.special.lanes}),
      ElementsAre(16, 96, 2, 12));
  EXPECT_THAT((std::array{units.integer.latency, units.fp32.latency, units.fp64.latency,
                          units.special.latency}),
              ElementsAre(5, 7, 9, 33));
  EXPECT_THAT(config.conversion.unmodelled, ElementsAre("-ptx_opcode_initiation_int (mul, mad)",
                                                        "-ptx_opcode_latency_fp (add, div)"));
  EXPECT_THAT(load("-gpgpu_num_sfu_units 1 -ptx_opcode_initiation_sfu 3").conversion.adjusted,
              ElementsAre("units.special.lanes is 11, not 32/3"));
}

TEST_F(GpgpusimMapping, HalfOfAUnitsDescriptionMeetsThePresetsOtherHalf) {
  // The preset has four FP32 units that each take a warp every other cycle.
  EXPECT_EQ(load("-gpgpu_num_sp_units 1").units.fp32.lanes, 16);
  EXPECT_EQ(load("-ptx_opcode_initiation_fp 1,1,1,1,1").units.fp32.lanes, 128);
}

TEST_F(GpgpusimMapping, AbsentUnitsHaveStandIns) {
  const GpuConfig config = load(R"(
      -gpgpu_num_sp_units 3 -gpgpu_num_int_units 0 -ptx_opcode_initiation_int 1,1,1,1,1,1
      -gpgpu_num_sfu_units 2 -gpgpu_num_dp_units 0 -ptx_opcode_initiation_dp 8,8,8,8,8
      -gpgpu_tensor_core_avail 0)");
  EXPECT_EQ(config.units.integer.lanes, 96);
  EXPECT_EQ(config.units.fp64.lanes, 8);
  EXPECT_EQ(config.units.tensor.lanes, 512);
  EXPECT_THAT(
      config.conversion.unmodelled,
      ElementsAre("-gpgpu_num_int_units (sharing another unit)",
                  "-gpgpu_num_dp_units (sharing another unit)", "-gpgpu_tensor_core_avail"));
}

TEST_F(GpgpusimMapping, AMatrixProductIsEightPasses) {
  const GpuConfig config = load(
      "-gpgpu_tensor_core_avail 1 -gpgpu_num_tensor_core_units 4 "
      "-ptx_opcode_initiation_tensor 16 -ptx_opcode_latency_tesnor 40");
  EXPECT_EQ(config.units.tensor.lanes, 4 * 4096 / 16);
  EXPECT_EQ(config.units.tensor.latency, 40 - 7 * 2);
  EXPECT_THAT(config.conversion.unmodelled, IsEmpty());
}

TEST_F(GpgpusimMapping, ABlockMayOptInToAllSharedMemory) {
  const std::string sm = "-gpgpu_shmem_size 81920 -gpgpu_smem_latency 23 -gpgpu_shmem_per_block ";
  const GpuConfig config = load(sm + "49152");
  EXPECT_EQ(config.sm.shared_memory, 80 * kKiB);
  EXPECT_EQ(config.sm.shared_memory_latency, 23);
  EXPECT_EQ(config.sm.max_shared_memory_per_block, 80 * kKiB);
  EXPECT_THAT(config.conversion.unmodelled, IsEmpty());
  EXPECT_EQ(load(sm + "16384").sm.max_shared_memory_per_block, 16 * kKiB);
  EXPECT_THAT(load(sm + "65536").conversion.unmodelled, ElementsAre("-gpgpu_shmem_per_block"));
  EXPECT_EQ(load("-gpgpu_shmem_sizeDefault 8192").sm.shared_memory, 8 * kKiB);
}

TEST_F(GpgpusimMapping, L1IncludesSharedMemory) {
  const std::string l1 = "-gpgpu_shmem_size 32768 -gpgpu_cache:dl1 S:16:128:8,L:T:f:N:L,A:40:4 ";
  const GpuConfig split = load(l1);
  EXPECT_EQ(split.l1.size, (16 + 32) * kKiB);
  EXPECT_EQ(split.l1.ways, 8);
  EXPECT_EQ(split.l1.mshrs, 40);
  EXPECT_THAT(split.conversion.unmodelled,
              ElementsAre("-gpgpu_cache:dl1 (set index, merge limit)"));

  const std::string unified = l1 + "-gpgpu_unified_l1d_size 64 -gpgpu_adaptive_cache_config ";
  EXPECT_EQ(load(unified + "1").l1.size, 64 * kKiB);
  EXPECT_EQ(load(unified + "0").l1.size, 48 * kKiB);
  EXPECT_THAT(load(unified + "0").conversion.unmodelled, Contains("-gpgpu_unified_l1d_size"));
}

TEST_F(GpgpusimMapping, ListsTheFieldsOfACacheThatDiffer) {
  EXPECT_THAT(
      load("-gpgpu_cache:dl1 N:32:64:4,F:E:m:W:X,A:8:2,4:1,16").conversion.unmodelled,
      ElementsAre(
          "-gpgpu_cache:dl1 (sectoring, line size, replacement, write policy, allocation, "
          "write allocation, set index, merge limit, miss queue, result FIFO, port width)"));
  const GpuConfig none = load("-gpgpu_cache:dl1 none -gpgpu_cache:dl1PrefL1 none");
  EXPECT_THAT(none.conversion.unmodelled, ElementsAre("-gpgpu_cache:dl1"));
  EXPECT_EQ(none.l1.size, 128 * kKiB);
}

TEST_F(GpgpusimMapping, TheL2StringDescribesOneSlice) {
  const GpuConfig config = load(
      "-gpgpu_n_mem 3 -gpgpu_n_sub_partition_per_mchannel 4 "
      "-gpgpu_cache:dl2 S:16:128:12,L:B:m:L:P,A:48:4,8:0,32 "
      "-gpgpu_dram_partition_queues 10:20:30:40 -icnt_flit_size 72 -icnt_in_buffer_limit 50");
  EXPECT_EQ(config.l2.slices, 12);
  EXPECT_EQ(config.l2.size, 12 * 24 * kKiB);
  EXPECT_EQ(config.l2.ways, 12);
  EXPECT_EQ(config.l2.mshrs, 48);
  EXPECT_EQ(config.l2.queue, 10);
  EXPECT_EQ(config.crossbar.port_bytes, 64);
  EXPECT_EQ(config.crossbar.queue, 50);
  EXPECT_THAT(config.conversion.unmodelled,
              ElementsAre("-gpgpu_cache:dl2 (set index, merge limit, miss queue)",
                          "-gpgpu_dram_partition_queues (all but the first)"));
}

TEST_F(GpgpusimMapping, DescribesTheReadOnlyCaches) {
  const GpuConfig config = load(
      "-gpgpu_const_cache:l1 N:16:32:2,L:R:f:N:L,S:2:8,4 "
      "-gpgpu_tex_cache:l1 N:8:64:6,L:R:m:N:L,T:100:5,50:3 "
      "-gpgpu_cache:il1 N:8:128:4,L:R:f:N:L,S:2:8,4");
  EXPECT_EQ(config.constant.size, 1 * kKiB);
  EXPECT_EQ(config.constant.line, 32);
  EXPECT_EQ(config.constant.ways, 2);
  const GpuConfig::Texture& texture = config.texture;
  EXPECT_EQ(texture.size, 3 * kKiB);
  EXPECT_EQ(texture.line, 64);
  EXPECT_EQ(texture.ways, 6);
  EXPECT_THAT((std::array{texture.fragment_fifo, texture.request_fifo, texture.reorder_buffer,
                          texture.result_fifo}),
              ElementsAre(100, 5, 50, 3));
  EXPECT_EQ(config.sm.instruction_cache, 4 * kKiB);
  EXPECT_THAT(
      config.conversion.unmodelled,
      ElementsAre("-gpgpu_const_cache:l1 (set index, merge limit, miss queue, MSHRs)",
                  "-gpgpu_tex_cache:l1 (set index)", "-gpgpu_cache:il1 (all but the size)"));
}

TEST_F(GpgpusimMapping, LatenciesBecomeTotals) {
  const GpuConfig config = load(
      "-gpgpu_clock_domains 1000:1000:1000:2500 -gpgpu_l1_latency 25 "
      "-gpgpu_l2_rop_latency 140 -dram_latency 80 -gpgpu_dram_timing_opt CL=18");
  EXPECT_EQ(config.l1.latency, 25);
  EXPECT_EQ(config.l2.latency, 165);
  EXPECT_EQ(config.dram.latency, 200 + 18);
  EXPECT_EQ(load("-gpgpu_l1_latency 38").l2.latency, 212 + 10);
  EXPECT_THAT(load("-gpgpu_l2_rop_latency 20").conversion.adjusted,
              ElementsAre("crossbar.latency is 8 cycles, not 30 cycles"));
}

TEST_F(GpgpusimMapping, BandwidthFollowsFromTheBus) {
  const std::string bus =
      "-gpgpu_clock_domains 1000:1000:1000:900 -gpgpu_n_mem 6 -gpgpu_n_mem_per_ctrlr 2 "
      "-gpgpu_dram_buswidth 4 -dram_data_command_freq_ratio 4 -gpgpu_dram_burst_length ";
  const GpuConfig config = load(bus + "4");
  EXPECT_EQ(config.memory.bus_bits, 384);
  EXPECT_EQ(config.memory.bandwidth, 172'800'000'000);
  EXPECT_THAT(config.conversion.unmodelled, IsEmpty());
  EXPECT_THAT(load(bus + "8").conversion.unmodelled, ElementsAre("-gpgpu_dram_burst_length"));
  EXPECT_EQ(load("-gpgpu_n_mem 16").memory.bandwidth, uint64_t{16} * 16 * 2 * 877'000'000);
}

TEST_F(GpgpusimMapping, TimingsAreNamedOrInOrder) {
  for (const char* timing :
       {"8:2:3:14:30:15:45:16:4:7:11",
        "\"WR=11;nbk=010:CCD=2:RRD=3 RCD=14:RAS=30:RP=15:RC=45:CL=16:WL=4:CDLR=7\""}) {
    const GpuConfig config = load(fmt::format(
        "-dram_latency 0 -gpgpu_frfcfs_dram_sched_queue_size 24 -gpgpu_dram_timing_opt {}",
        timing));
    EXPECT_EQ(config.dram.banks, 8);
    EXPECT_EQ(config.dram.activate, 14);
    EXPECT_EQ(config.dram.precharge, 15);
    EXPECT_EQ(config.dram.latency, 16);
    EXPECT_EQ(config.dram.turnaround, 13);  // 2 cycles one way, and 7 + 16 the other.
    EXPECT_EQ(config.dram.refresh, 0);
    EXPECT_EQ(config.dram.queue, 24);
    EXPECT_THAT(config.conversion.unmodelled,
                ElementsAre("-gpgpu_dram_timing_opt (CCD, RAS, RC, RRD, WL, WR)"));
  }
}

TEST_F(GpgpusimMapping, TheAddressMapGivesInterleaveAndRow) {
  const std::string upper = std::string(40, '0') + ".RRRRRRRR.";
  const GpuConfig divided = load("-gpgpu_mem_addr_mapping dramid@9;" + upper + "RRRBBBCC|ccSSSSSS");
  EXPECT_EQ(divided.memory.interleave, 512);
  EXPECT_EQ(divided.dram.row, 1024);
  EXPECT_THAT(divided.conversion.unmodelled,
              ElementsAre("-gpgpu_mem_addr_mapping (order of the bits)"));
  const GpuConfig by_bits = load("-gpgpu_mem_addr_mapping " + upper + "BBCCDDCC.CCCSSSSS");
  EXPECT_EQ(by_bits.memory.interleave, 1024);
  EXPECT_EQ(by_bits.dram.row, 4096);
}

TEST_F(GpgpusimMapping, ListsAnOptionUnlessItAsksForWhatHeddleDoes) {
  EXPECT_THAT(load("-gpgpu_dram_scheduler 1 -gpgpu_shmem_num_banks 32 -power_simulation_enabled 0")
                  .conversion.unmodelled,
              IsEmpty());
  EXPECT_THAT(
      load("-gpgpu_dram_scheduler 0 -gpgpu_shmem_num_banks 16 -power_simulation_enabled 1")
          .conversion.unmodelled,
      ElementsAre("-gpgpu_dram_scheduler", "-gpgpu_shmem_num_banks", "-power_simulation_enabled"));
}

TEST_F(GpgpusimMapping, ListsEachValueThatHadToChange) {
  GpuConfig config = load(R"(
      -gpgpu_compute_capability_major 3 -gpgpu_compute_capability_minor 5
      -gpgpu_num_sched_per_core 1 -gpgpu_shader_core_pipeline 4096:32
      -gpgpu_shmem_size 4096 -gpgpu_cache:dl1 S:1:128:128,L:T:f:N:L,A:8:8
      -gpgpu_n_mem 5 -gpgpu_frfcfs_dram_sched_queue_size 0)");
  // 6 MiB over 10 slices is 307.2 sets of 2 KiB each.
  EXPECT_THAT(config.conversion.adjusted,
              ElementsAre("compute_capability is 5.0, not 3.5", "sm.max_threads is 2048, not 4096",
                          "l1.size is 16 KiB, not 20 KiB", "l1.ways is 64, not 128",
                          "l2.size is 6140 KiB, not 6 MiB", "dram.queue is 65536, not unlimited"));
  config.set("l1.ways", "32");
  EXPECT_THAT(config.conversion.adjusted, Not(Contains(StartsWith("l1.ways"))));
  EXPECT_EQ(config.conversion.adjusted.size(), 5);
}

TEST_F(GpgpusimMapping, TomlStartsWithBothLists) {
  EXPECT_THAT(load("-l2_ideal -gpgpu_l1_banks 2 -gpgpu_n_clusters 2000").to_toml(),
              StartsWith("# Not modelled:\n#   -l2_ideal\n#   -gpgpu_l1_banks\n\n"
                         "# Changed to fit:\n#   sm.count is 1024, not 2000\n\nschema = 1\n"));
}

TEST_F(GpgpusimMapping, AnyPositiveNumbersGiveAValidMachine) {
  std::mt19937 random(1);
  const auto number = [&] { return std::max<uint64_t>(1, random() >> (random() % 32)); };
  for (int round = 0; round < 200; ++round) {
    std::string text;
    const auto maybe = [&](const std::string& line) {
      text += random() % 2 == 0 ? line + "\n" : "";
    };
    for (const gpgpusim::KnownOption& option : gpgpusim::known_options()) {
      if (option.kind == gpgpusim::ValueKind::kInteger)
        maybe(fmt::format("{} {}", option.name, number()));
    }
    for (const char* cache :
         {"cache:dl1", "cache:dl2", "cache:il1", "const_cache:l1", "tex_cache:l1"}) {
      maybe(fmt::format("-gpgpu_{} N:{}:{}:{},L:R:m:N:L,T:{}:1,1:1", cache, number(),
                        std::bit_floor(number()), number(), number()));
    }
    maybe(fmt::format("-gpgpu_clock_domains {}:{}:{}:{}", number(), number(), number(), number()));
    maybe(fmt::format("-gpgpu_shader_core_pipeline {}:32", number()));
    maybe(fmt::format("-gpgpu_dram_timing_opt nbk={}:RCD={}:CL={}", number(), number(), number()));
    ASSERT_NO_THROW(load(text)) << text;
  }
}

}  // namespace
}  // namespace heddle::test
