#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace heddle {

// A configuration was refused. The message names the key and, for a file, the line.
class ConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Everything that describes one GPU. Start from a preset or a file; docs/configuration.md explains
// each key. Sizes are in bytes, clocks in hertz, bandwidths in bytes per second and latencies in
// SM cycles.
struct GpuConfig {
  struct Sm {
    uint32_t count = 0;
    uint64_t clock = 0;
    uint32_t schedulers = 0;
    uint32_t max_threads = 0;
    uint32_t max_blocks = 0;
    uint32_t registers = 0;
    uint64_t shared_memory = 0;
    uint64_t max_shared_memory_per_block = 0;
    uint64_t reserved_shared_memory_per_block = 0;
    uint32_t shared_memory_latency = 0;
  };

  struct ExecutionUnit {
    uint32_t lanes = 0;  // Results per cycle in one SM.
    uint32_t latency = 0;
  };

  struct Units {
    ExecutionUnit integer, fp16, fp32, fp64, special;
  };

  struct L2 {
    uint64_t size = 0;
    uint32_t slices = 0;
    uint32_t latency = 0;
  };

  struct Memory {
    bool integrated = false;  // No memory of its own: all traffic leaves through `sysmem`.
    bool external = false;    // The platform binds its own channels to `vram`.
    uint64_t size = 0;
    uint32_t channels = 0;
    uint64_t interleave = 0;  // Bytes that go to one L2 slice before the next.
    uint32_t bus_bits = 0;
    uint64_t clock = 0;
    uint64_t bandwidth = 0;
  };

  struct Sysmem {
    uint32_t address_bits = 0;
    uint32_t max_outstanding = 0;
    uint32_t requester = 0;
    uint64_t bandwidth = 0;
  };

  struct Launch {
    uint32_t latency = 0;
  };

  // These set how the simulator works, not what it models.
  struct Simulation {
    bool optimise = true;
    bool dmi = true;                     // Whether the GPU asks for direct pointers at all.
    std::string vector_target = "best";  // Or "avx512", "avx2", "portable".
    uint32_t slice = 131072;             // Warp instructions between two looks at the platform.
    uint64_t max_cycles = 0;             // For all kernels together; 0 is no limit.
  };

  std::string name;
  uint32_t compute_capability = 0;  // 10 * major + minor.
  Sm sm;
  Units units;
  L2 l2;
  Memory memory;
  Sysmem sysmem;
  Launch launch;
  Simulation simulation;

  // All of these throw ConfigError.
  static GpuConfig preset(const std::string& name);
  static GpuConfig from_file(const std::string& path);
  static GpuConfig from_toml(const std::string& text, const std::string& origin);
  // Takes a key and a value as a file spells them, such as ("sm.clock", "1.2 GHz").
  void set(const std::string& key, const std::string& value);
  // Refuses a machine that cannot exist.
  void validate() const;

  static std::vector<std::string> preset_names();
  std::string to_toml() const;
};

}  // namespace heddle
