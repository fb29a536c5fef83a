#pragma once

#include <driver_types.h>

#include <cstdint>
#include <unordered_map>

#include "heddle/driver.h"
#include "platforms/cuda_host/core/registry.h"

namespace heddle::cuda {

// CUDA's limit on a block's shared memory, unless the kernel opts in to more.
constexpr uint32_t kDefaultSharedBytes = 48 << 10;

struct Function {
  const heddle_kernel* kernel = nullptr;
  const char* name = nullptr;
  uint32_t max_dynamic_shared_bytes = 0;
  int preferred_carveout = cudaSharedmemCarveoutDefault;
};

struct Variable {
  char* address = nullptr;
  uint64_t bytes = 0;
};

// Loads each registered binary when something in it is first used.
class Modules {
 public:
  Modules(heddle_device* device, const Registry& registry) : device_(device), registry_(registry) {}

  Function& function(const void* key);
  Variable variable(const void* key);

  // Also points the host's side of its managed variables at their memory.
  void load(const Binary& binary);
  void unload(const Binary& binary);

 private:
  // Failures are kept too, so that the GPU gives its reason only once.
  template <class T>
  struct Outcome {
    heddle_result result = HEDDLE_OK;
    T value{};
  };

  heddle_module* module_of(const Binary& binary);
  Variable find_variable(heddle_module* module, const std::string& name);

  heddle_device* device_;
  const Registry& registry_;
  std::unordered_map<const Binary*, Outcome<heddle_module*>> modules_;
  std::unordered_map<const void*, Outcome<Function>> functions_;
  std::unordered_map<const void*, Variable> variables_;
};

}  // namespace heddle::cuda
