#include "platforms/cuda_host/core/modules.h"

#include <fatbinary_section.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <vector>

#include "platforms/cuda_host/core/failure.h"
#include "ptx_frontend/binary/fatbin.h"
#include "ptx_frontend/errors.h"

namespace heddle::cuda {
namespace {

std::string_view container_at(const void* address) {
  const auto* bytes = static_cast<const char*>(address);
  return {bytes, ptx::fatbin_size({bytes, ptx::kFatbinHeaderBytes})};
}

std::vector<heddle_image> images_of(const Binary& binary) {
  const auto& wrapper = *static_cast<const __fatBinC_Wrapper_t*>(binary.wrapper);
  if (wrapper.magic != FATBINC_MAGIC) throw ptx::BinaryError("its fatbin has no wrapper");

  std::vector<heddle_image> images;
  const auto add = [&](std::string_view container) {
    images.push_back({container.data(), container.size(), binary.name.c_str()});
  };
  if (wrapper.version == FATBINC_LINK_VERSION && wrapper.filename_or_fatbins) {
    // The PTX is in the objects' containers. The linked one gives only the register counts.
    for (auto* object = static_cast<void**>(wrapper.filename_or_fatbins); *object; ++object) {
      if (ptx::fatbin_has_ptx(container_at(*object))) add(container_at(*object));
    }
  }
  add(container_at(wrapper.data));
  return images;
}

heddle_result load_binary(heddle_device* device, const Binary& binary, heddle_module** module) {
  try {
    const std::vector<heddle_image> images = images_of(binary);
    return heddle_load_module(device, images.data(), images.size(), module);
  } catch (const ptx::BinaryError& error) {
    fmt::print(stderr, "heddle: {}: {}\n", binary.name, error.what());
    return HEDDLE_ERROR_INVALID_IMAGE;
  }
}

}  // namespace

heddle_module* Modules::module_of(const Binary& binary) {
  auto found = modules_.find(&binary);
  if (found == modules_.end()) {
    heddle_module* module = nullptr;
    const heddle_result result = load_binary(device_, binary, &module);
    if (result == HEDDLE_ERROR_OUT_OF_MEMORY) check(result);  // A later try may succeed.
    found = modules_.insert({&binary, {result, module}}).first;
    check(result);
    for (const auto& managed : binary.managed_variables) {
      const Variable variable = find_variable(module, managed.name);
      *managed.host_pointer = variable.address;
      variables_[variable.address] = variable;
    }
  }
  check(found->second.result);
  return found->second.value;
}

void Modules::load(const Binary& binary) { module_of(binary); }

void Modules::unload(const Binary& binary) {
  const auto loaded = modules_.extract(&binary);
  if (!loaded) return;
  for (const void* key : binary.keys) {
    functions_.erase(key);
    variables_.erase(key);
  }
  if (loaded.mapped().result != HEDDLE_OK) return;
  // Static destructors may yet read managed variables, so their memory stays.
  if (binary.managed_variables.empty()) check(heddle_unload_module(device_, loaded.mapped().value));
}

Function& Modules::function(const void* key) {
  auto found = functions_.find(key);
  if (found == functions_.end()) {
    const Symbol* symbol = registry_.find(key);
    require(symbol && symbol->is_kernel, cudaErrorInvalidDeviceFunction);
    Function function{.name = symbol->name.c_str()};
    const heddle_result result =
        heddle_find_kernel(device_, module_of(*symbol->binary), function.name, &function.kernel);
    if (result == HEDDLE_ERROR_OUT_OF_MEMORY) check(result);
    if (result == HEDDLE_ERROR_NOT_FOUND) {
      fmt::print(stderr, "heddle: the PTX in {} has no kernel {}\n", symbol->binary->name,
                 symbol->name);
    }
    if (result == HEDDLE_OK) {
      const uint32_t limit =
          std::min(kDefaultSharedBytes, heddle_get_info(device_)->block_max_shared_bytes);
      function.max_dynamic_shared_bytes =
          limit - std::min(limit, function.kernel->info.shared_bytes);
    }
    found = functions_.insert({key, {result, function}}).first;
  }
  require(found->second.result != HEDDLE_ERROR_NOT_FOUND, cudaErrorInvalidDeviceFunction);
  check(found->second.result);
  return found->second.value;
}

Variable Modules::variable(const void* key) {
  if (const auto found = variables_.find(key); found != variables_.end()) return found->second;
  const Symbol* symbol = registry_.find(key);
  require(symbol && !symbol->is_kernel, cudaErrorInvalidSymbol);
  const Variable variable = find_variable(module_of(*symbol->binary), symbol->name);
  return variables_[key] = variable;
}

Variable Modules::find_variable(heddle_module* module, const std::string& name) {
  uint64_t address = 0;
  uint64_t bytes = 0;
  const heddle_result result =
      heddle_find_variable(device_, module, name.c_str(), &address, &bytes);
  require(result != HEDDLE_ERROR_NOT_FOUND, cudaErrorInvalidSymbol);
  check(result);
  return {reinterpret_cast<char*>(address), bytes};
}

}  // namespace heddle::cuda
