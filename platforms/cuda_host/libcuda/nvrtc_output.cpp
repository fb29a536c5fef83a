// Most programs ask NVRTC for a cubin and pass it straight to cuModuleLoadData. Preloaded in front
// of NVRTC, this gives them the PTX of the same compilation, which any driver accepts in its place.
#include <dlfcn.h>

namespace {

constexpr int kInternalError = 11;

// NVRTC may be visible only to the library that calls it.
int call_nvrtc(const char* name, const void* caller, void* program, void* result) {
  Dl_info info;
  void* library = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  void* function = library ? dlsym(library, name) : nullptr;
  if (library) dlclose(library);
  if (!function) function = dlsym(RTLD_DEFAULT, name);
  return function ? reinterpret_cast<int (*)(void*, void*)>(function)(program, result)
                  : kInternalError;
}

}  // namespace

extern "C" int nvrtcGetCUBINSize(void* program, void* bytes) {
  return call_nvrtc("nvrtcGetPTXSize", __builtin_return_address(0), program, bytes);
}

extern "C" int nvrtcGetCUBIN(void* program, void* image) {
  return call_nvrtc("nvrtcGetPTX", __builtin_return_address(0), program, image);
}
