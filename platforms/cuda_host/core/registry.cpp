#include "platforms/cuda_host/core/registry.h"

#include <utility>

namespace heddle::cuda {

Binary& Registry::add_binary(const void* wrapper, std::string name) {
  return binaries_.emplace_back(Binary{wrapper, std::move(name)});
}

void Registry::add_symbol(Binary& binary, const void* key, const char* name, bool is_kernel) {
  symbols_[key].push_back({key, &binary, name, is_kernel});
  binary.keys.push_back(key);
}

void Registry::add_managed_variable(Binary& binary, void** host_pointer, const char* name) {
  binary.managed_variables.push_back({host_pointer, name});
}

void Registry::remove(const Binary& binary) {
  for (const void* key : binary.keys) {
    symbols_[key].remove_if([&](const Symbol& symbol) { return symbol.binary == &binary; });
    if (symbols_[key].empty()) symbols_.erase(key);
  }
  binaries_.remove_if([&](const Binary& other) { return &other == &binary; });
}

const Symbol* Registry::find(const void* key) const {
  const auto found = symbols_.find(key);
  return found == symbols_.end() ? nullptr : &found->second.front();
}

}  // namespace heddle::cuda
