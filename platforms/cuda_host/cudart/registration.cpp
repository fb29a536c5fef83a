// The calls that nvcc's generated code makes.
#include <dlfcn.h>

#include <filesystem>
#include <string>
#include <utility>

#include "platforms/cuda_host/api/forward.h"
#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/runtime.h"
#include "platforms/host/exit_status.h"

using namespace heddle::cuda;

namespace {

// A stack, because the arguments of one launch may make another. It has no destructor, so that
// static destructors can launch too.
struct PendingLaunch {
  cudaLaunchConfig_t config;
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
  enter_early([&] { binary = &create<Binary>(nullptr, name, wrapper); });
  return reinterpret_cast<void**>(binary);
}

// Loading waits for the first use.
void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

void __cudaUnregisterFatBinary(void** handle) { unregister(binary_of(handle)); }

void __cudaRegisterFunction(void** handle, const char* stub, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  enter_early([&] { binary_of(handle).add_key(stub, name, true); });
}

void __cudaRegisterVar(void** handle, char* shadow, char*, const char* name, int, size_t, int,
                       int) {
  enter_early([&] { binary_of(handle).add_key(shadow, name, false); });
}

void __cudaRegisterManagedVar(void** handle, void** host_pointer, char*, const char* name, int,
                              size_t, int, int) {
  enter_early([&] { binary_of(handle).managed_variables.push_back({host_pointer, name}); });
}

char __cudaInitModule(void** handle) {
  Binary& binary = binary_of(handle);
  // A host function may not call CUDA, but it may be the first to touch a managed variable.
  const bool is_host_function = std::exchange(this_thread().runs_host_function, false);
  const cudaError_t error = query([&] {
    if (!binary.managed_home) current_context().modules.of(binary);
  });
  this_thread().runs_host_function = is_host_function;
  if (error != cudaSuccess) {
    // The caller ignores a failure, and would follow a null pointer.
    end_process(heddle::kExitFailed, "the managed variables of " + binary.name +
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
  const cudaLaunchConfig_t config = pending_launch->config;
  delete std::exchange(pending_launch, pending_launch->outer);
  *grid = config.gridDim;
  *block = config.blockDim;
  *shared_bytes = config.dynamicSmemBytes;
  *static_cast<cudaStream_t*>(stream) = config.stream;
  return cudaSuccess;
}

}  // extern "C"

HEDDLE_ALIAS(__cudaLaunchKernel, cudaLaunchKernel, 6)
HEDDLE_PER_THREAD(__cudaLaunchKernel, ptsz, 6)
