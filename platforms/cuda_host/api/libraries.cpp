// Code that a program loads itself, for every context.
#include <algorithm>

#include "platforms/cuda_host/api/api.h"
#include "platforms/cuda_host/api/jit_options.h"
#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/memory.h"
#include "platforms/cuda_host/core/runtime.h"

using namespace heddle::cuda;

namespace {

cudaError_t load(cudaLibrary_t* library, cudaJitOption* options, void** values, unsigned count,
                 Body<std::vector<Image>> read) {
  return query([&] {
    require(library != nullptr);
    const JitOptions with_empty_logs(count, options, values);
    std::vector<Image> images = read();
    auto& binary = create<Binary>(nullptr, images.front().name, nullptr);
    binary.images = std::move(images);
    *library = binary.handle();
  });
}

Binary& library_of(cudaLibrary_t handle) {
  auto& binary = find<Binary>(handle);
  require(!binary.wrapper, cudaErrorInvalidResourceHandle);
  return binary;
}

cudaError_t get_variable(void** address, size_t* bytes, cudaLibrary_t library, const char* name,
                         bool is_managed) {
  return call([&](Context& context) {
    require(name && (address || bytes));
    const Variable variable = context.modules.of(library_of(library)).variable(name);
    require(!is_managed || memory::region_of(variable.address).kind == MemoryKind::kManaged,
            cudaErrorSymbolNotFound);
    if (address) *address = variable.address;
    if (bytes) *bytes = variable.bytes;
  });
}

}  // namespace

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption* options,
                                void** values, unsigned count, cudaLibraryOption*, void**,
                                unsigned) {
  return load(library, options, values, count, [&] { return images_at(code, "library"); });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path,
                                    cudaJitOption* options, void** values, unsigned count,
                                    cudaLibraryOption*, void**, unsigned) {
  return load(library, options, values, count, [&] { return images_in_file(path); });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return query([&] {
    unload_everywhere(library_of(library));
    destroy(library_of(library));
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t handle, const char* name) {
  return query([&] {
    Binary& library = library_of(handle);
    require(std::ranges::count(library.kernel_names(), &at(name)) > 0, cudaErrorSymbolNotFound);
    at(kernel) = library.symbol(name, true).handle();
  });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return query([&] { at(count) = library_of(library).kernel_names().size(); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned room,
                                        cudaLibrary_t handle) {
  return query([&] {
    Binary& library = library_of(handle);
    const auto& names = library.kernel_names();
    for (size_t i = 0; i < std::min<size_t>(room, names.size()); ++i) {
      list_at(kernels, room)[i] = library.symbol(names[i], true).handle();
    }
  });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library,
                                 const char* name) {
  return get_variable(address, bytes, library, name, false);
}

cudaError_t cudaLibraryGetManaged(void** address, size_t* bytes, cudaLibrary_t library,
                                  const char* name) {
  return get_variable(address, bytes, library, name, true);
}
