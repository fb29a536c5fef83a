#include <fmt/format.h>

#include <algorithm>

#include "sc_models/config/gpgpusim/steps.h"
#include "sc_models/config/spelling.h"

namespace heddle::gpgpusim {
namespace {

// What a block may use unless its kernel opts in to more.
constexpr uint64_t kDefaultBlockSharedBytes = 48 << 10;
constexpr uint64_t kMaxBlockRegisters = 65536;

struct Policy {
  std::string_view name;
  std::string_view nearest;
  bool is_the_same;
};

// GPGPU-Sim takes the first of these that the value contains.
constexpr Policy kPolicies[] = {
    {"lrr", "loose_round_robin", true},   {"two_level_active", "two_level", true},
    {"gto", "greedy_then_oldest", true},  {"rrr", "loose_round_robin", false},
    {"old", "greedy_then_oldest", false}, {"warp_limiting", "greedy_then_oldest", false},
};

void map_policy(Converter& converter) {
  const Option* option = converter.take("-gpgpu_scheduler");
  if (option == nullptr) return;
  std::vector<std::string> names;
  for (const Policy& policy : kPolicies) {
    names.emplace_back(policy.name);
    if (option->value.find(policy.name) == std::string::npos) continue;
    converter.config().sm.scheduler = policy.nearest;
    if (!policy.is_the_same) converter.wish("sm.scheduler", names.back());
    if (option->value.find(':') != std::string::npos) converter.leave_out(*option, "parameters");
    return;
  }
  option->refuse(unknown_name("scheduler", option->value, names));
}

void map_count(Converter& converter) {
  const std::optional<uint64_t> clusters = converter.take_number("-gpgpu_n_clusters", 1);
  const uint64_t cores = converter.take_number("-gpgpu_n_cores_per_cluster", 1).value_or(1);
  converter.set("sm.count", clusters.value_or(converter.preset().sm.count) * cores);
  if (cores > 1) converter.leave_out(*converter.peek("-gpgpu_n_cores_per_cluster"), "shared port");
}

void map_shared_memory(Converter& converter) {
  const GpuConfig::Sm& sm = converter.config().sm;
  converter.copy(converter.peek("-gpgpu_shmem_size") != nullptr ? "-gpgpu_shmem_size"
                                                                : "-gpgpu_shmem_sizeDefault",
                 "sm.shared_memory");
  for (const char* name :
       {"-gpgpu_shmem_sizeDefault", "-gpgpu_shmem_size_PrefL1", "-gpgpu_shmem_size_PrefShared"}) {
    converter.take_if(name, sm.shared_memory);
  }
  converter.copy("-gpgpu_smem_latency", "sm.shared_memory_latency");

  // GPGPU-Sim only reports its limit for a block, and runs any that fits an SM. So a limit that
  // would merely stop a kernel from opting in is not kept.
  uint64_t per_block = sm.shared_memory;
  if (const Option* limit = converter.peek("-gpgpu_shmem_per_block")) {
    const uint64_t bytes = limit->natural(limit->value);
    if (bytes < kDefaultBlockSharedBytes) per_block = bytes;
    if (bytes <= kDefaultBlockSharedBytes || bytes == per_block) converter.take(limit->name());
  }
  converter.set("sm.max_shared_memory_per_block", per_block);
}

}  // namespace

void map_sm(Converter& converter) {
  const GpuConfig::Sm& sm = converter.config().sm;
  map_count(converter);
  if (const Option* pipeline = converter.take("-gpgpu_shader_core_pipeline")) {
    const std::vector<uint64_t> threads_and_warp = pipeline->list(2, 2, 1);
    converter.set("sm.max_threads", threads_and_warp[0]);
    if (threads_and_warp[1] != kWarpSize) converter.leave_out(*pipeline, "warp size");
  }
  converter.copy("-gpgpu_shader_cta", "sm.max_blocks", 1);
  converter.copy("-gpgpu_shader_registers", "sm.registers", 1);
  converter.take_if("-gpgpu_registers_per_block",
                    std::min<uint64_t>(sm.registers, kMaxBlockRegisters));
  converter.copy("-gpgpu_num_sched_per_core", "sm.schedulers", 1);
  map_policy(converter);
  if (const std::optional<uint64_t> banks = converter.take_number("-gpgpu_num_reg_banks", 1)) {
    converter.set("sm.register_banks", *banks / sm.schedulers);
    if (*banks % sm.schedulers != 0)
      converter.wish("sm.register_banks", fmt::format("{}/{}", *banks, sm.schedulers));
  }
  map_shared_memory(converter);
}

}  // namespace heddle::gpgpusim
