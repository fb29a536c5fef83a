#include "platforms/cuda_host/core/registry.h"

#include <unordered_map>

#include "heddle/gpu_config.h"
#include "platforms/cuda_host/core/runtime.h"

namespace heddle::cuda {
namespace {

// Several binaries may register one template's instance. The first that remains serves.
std::unordered_map<const void*, std::vector<Symbol*>> symbols_by_key;

}  // namespace

Binary::~Binary() {
  for (const void* key : keys_) {
    std::erase_if(symbols_by_key[key], [&](Symbol* each) { return &each->binary == this; });
    if (symbols_by_key[key].empty()) symbols_by_key.erase(key);
  }
}

Symbol& Binary::symbol(const std::string& ptx_name, bool is_kernel) {
  return symbols_.try_emplace(ptx_name, *this, ptx_name, is_kernel).first->second;
}

const std::vector<std::string>& Binary::kernel_names() {
  if (!kernel_names_) kernel_names_ = cuda::kernel_names(images, config().compute_capability);
  return *kernel_names_;
}

void Binary::add_key(const void* key, const char* ptx_name, bool is_kernel) {
  symbols_by_key[key].push_back(&symbol(ptx_name, is_kernel));
  keys_.push_back(key);
}

Symbol* find_symbol(const void* key) {
  const auto found = symbols_by_key.find(key);
  return found != symbols_by_key.end() ? found->second.front() : try_find<Symbol>(key);
}

}  // namespace heddle::cuda
