// Starting, errors, and finding functions by name.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

#include "platforms/cuda_host/core/runtime.h"
#include "platforms/cuda_host/libcuda/driver_api.h"

#undef cuGetProcAddress_v2

using namespace heddle::cuda;

namespace {

struct Named {
  std::string_view name;
  int number;
};

constexpr Named kErrors[] = {
#include "errors.inc"
};

// A function has a row for the toolkit that brought it, and one for each that changed it.
constexpr Named kRevisions[] = {
#include "revisions.inc"
};

const Named* find_error(CUresult error) {
  const auto* found = std::ranges::find(kErrors, error, &Named::number);
  return found == std::end(kErrors) ? nullptr : found;
}

void* own_function(const std::string& name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(library, name.c_str());
}

}  // namespace

cudaError_t heddle::cuda::remember(cudaError_t error) { return error; }

size_t heddle::cuda::size_of_resource_description() { return sizeof(cudaResourceDesc); }

// Where both have an error, they give it the same number.
CUresult heddle::cuda::driver_call(Body<cudaError_t> body) {
  if (!has_started()) return CUDA_ERROR_NOT_INITIALIZED;
  const cudaError_t error = body();
  if (error == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
  if (error >= cudaErrorInvalidConfiguration && error < cudaErrorNoDevice) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return static_cast<CUresult>(error);
}

CUresult cuInit(unsigned flags) {
  return static_cast<CUresult>(query([&] { require(flags == 0); }));
}

CUresult cuDriverGetVersion(int* version) {
  return static_cast<CUresult>(cudaDriverGetVersion(version));
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (!name) return CUDA_ERROR_INVALID_VALUE;
  const Named* found = find_error(error);
  *name = found ? found->name.data() : nullptr;
  return found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  const CUresult result = cuGetErrorName(error, text);
  const auto same = static_cast<cudaError_t>(error);
  if (result == CUDA_SUCCESS && std::string_view(cudaGetErrorName(same)).starts_with("cuda")) {
    *text = cudaGetErrorString(same);
  }
  return result;
}

CUresult cuGetProcAddress_v2(const char* symbol, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  if (!symbol || !function || version > CUDA_VERSION ||
      flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const auto revisions_up_to = [&](int last) {
    return std::ranges::count_if(
        kRevisions, [&](const Named& row) { return row.name == symbol && row.number <= last; });
  };
  const auto revision = revisions_up_to(version);
  const std::string name = symbol + (revision > 1 ? "_v" + std::to_string(revision) : "");
  *function = revision > 0 ? own_function(name) : nullptr;
  if (*function && flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    for (const char* suffix : {"_ptds", "_ptsz"}) {
      if (void* per_thread = own_function(name + suffix)) *function = per_thread;
    }
  }
  if (status) {
    *status = *function ? CU_GET_PROC_ADDRESS_SUCCESS
              : revision < revisions_up_to(CUDA_VERSION)
                  ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                  : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  }
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char* symbol, void** function, int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress_v2(symbol, function, version, flags, nullptr);
  return result == CUDA_SUCCESS && !*function ? CUDA_ERROR_NOT_FOUND : result;
}

CUresult cuGetExportTable(const void** table, const CUuuid*) {
  if (table) *table = nullptr;
  // NVIDIA's compilers ask too, and do without.
  Dl_info caller;
  if (dladdr(__builtin_return_address(0), &caller) &&
      (std::strstr(caller.dli_fname, "libnvrtc") ||
       std::strstr(caller.dli_fname, "libnvJitLink"))) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  say_unsupported("cuGetExportTable",
                  "it is private to NVIDIA. Libraries of machine code, such as cuBLAS and cuDNN, "
                  "cannot run; link your own code with nvcc -cudart shared");
  return CUDA_ERROR_NOT_SUPPORTED;
}
