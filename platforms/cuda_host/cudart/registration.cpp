// The calls that nvcc's generated code makes.
#include <dlfcn.h>

#include <filesystem>
#include <string>
#include <utility>

#include "platforms/cuda_host/cudart/api.h"
#include "platforms/host/exit_status.h"

using namespace heddle::cudart;
using heddle::cuda::Binary;
using heddle::cuda::LaunchShape;
using heddle::cuda::Registry;
using heddle::cuda::with_registry;

namespace {

// A stack, because the arguments of one launch may make another. It has no destructor, so that
// static destructors can launch too.
struct PendingLaunch {
  LaunchShape shape;
  PendingLaunch* outer;
};
thread_local PendingLaunch* pending_launch = nullptr;

Binary& binary_of(void** handle) { return *reinterpret_cast<Binary*>(handle); }

std::string file_that_holds(const void* address) {
  Dl_info info;
  return dladdr(address, &info) ? std::filesystem::path(info.dli_fname).filename() : "program";
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  const std::string name = file_that_holds(wrapper);
  Binary* binary = nullptr;
  with_registry([&](Registry& registry) { binary = &registry.add_binary(wrapper, name); });
  return reinterpret_cast<void**>(binary);
}

// Loading waits for the first use.
void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

void __cudaUnregisterFatBinary(void** handle) { heddle::cuda::remove_binary(binary_of(handle)); }

void __cudaRegisterFunction(void** handle, const char* stub, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  with_registry(
      [&](Registry& registry) { registry.add_symbol(binary_of(handle), stub, name, true); });
}

void __cudaRegisterVar(void** handle, char* shadow, char*, const char* name, int, size_t, int,
                       int) {
  with_registry(
      [&](Registry& registry) { registry.add_symbol(binary_of(handle), shadow, name, false); });
}

void __cudaRegisterManagedVar(void** handle, void** host_pointer, char*, const char* name, int,
                              size_t, int, int) {
  with_registry([&](Registry& registry) {
    registry.add_managed_variable(binary_of(handle), host_pointer, name);
  });
}

char __cudaInitModule(void** handle) {
  const Binary& binary = binary_of(handle);
  const cudaError_t error = query([&](Context& context) { context.modules.load(binary); });
  if (error != cudaSuccess) {
    // The caller ignores a failure, and would follow a null pointer.
    heddle::cuda::end_process(heddle::kExitFailed,
                              "the managed variables of " + binary.name +
                                  " have no memory: " + cudaGetErrorString(error));
  }
  return 1;
}

// A kernel's handle is the address of its host stub.
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(stub));
  return cudaSuccess;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  pending_launch = new PendingLaunch{{grid, block, shared_bytes, stream}, pending_launch};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       void* stream) {
  if (!pending_launch) return remember(cudaErrorMissingConfiguration);
  const LaunchShape shape = pending_launch->shape;
  delete std::exchange(pending_launch, pending_launch->outer);
  *grid = shape.grid;
  *block = shape.block;
  *shared_bytes = shape.dynamic_shared_bytes;
  *static_cast<cudaStream_t*>(stream) = shape.stream;
  return cudaSuccess;
}

}  // extern "C"
