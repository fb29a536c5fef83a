// Modules, and linking them.
#include <algorithm>
#include <iterator>

#include "platforms/cuda_host/api/jit_options.h"
#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/libcuda/driver_api.h"

using namespace heddle::cuda;

namespace {

struct Link : Object {
  explicit Link(const JitOptions& given) : options(given) {}

  const JitOptions options;
  std::vector<Image> images;
  std::string result;
};

JitOptions options_of(unsigned count, CUjit_option* options, void** values) {
  return {count, reinterpret_cast<cudaJitOption*>(options), values};
}

CUresult load(CUmodule* module, unsigned count, CUjit_option* options, void** values,
              Body<std::vector<Image>> read) {
  return in_context([&](Context& context) {
    require(module != nullptr);
    options_of(count, options, values).logging([&] {
      *module = context.modules.load(read()).handle();
    });
  });
}

CUresult add_input(CUlinkState handle, CUjitInputType type, Body<std::vector<Image>> read) {
  return driver_query([&] {
    std::vector<Image>& images = find<Link>(handle).images;
    require(static_cast<unsigned>(type) < CU_JIT_NUM_INPUT_TYPES);
    if (type == CU_JIT_INPUT_LIBRARY) refuse("linking a static library");
    if (type == CU_JIT_INPUT_NVVM) refuse("linking NVVM's intermediate code");
    std::ranges::move(read(), std::back_inserter(images));
  });
}

}  // namespace

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return load(module, 0, nullptr, nullptr, [&] { return images_in_file(path); });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  return load(module, count, options, values, [&] { return images_at(image, "module"); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

HEDDLE_ALIAS(cuModuleLoadFatBinary, cuModuleLoadData, 2)

CUresult cuModuleUnload(CUmodule handle) {
  return driver_query([&] {
    require(!find<Module>(handle).binary, cudaErrorNotPermitted);
    Context& context = find<Module>(handle).context;
    context.synchronize();
    context.modules.unload(find<Module>(handle));
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return driver_query([&] { at(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return driver_query([&] { at(function) = find<Module>(module).function(&at(name)).handle(); });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return driver_query([&] { at(count) = find<Module>(module).kernel_names().size(); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned room, CUmodule handle) {
  return driver_query([&] {
    auto& module = find<Module>(handle);
    const std::vector<std::string> names = module.kernel_names();
    for (size_t i = 0; i < std::min<size_t>(room, names.size()); ++i) {
      list_at(functions, room)[i] = module.function(names[i]).handle();
    }
  });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* bytes, CUmodule module,
                              const char* name) {
  return driver_query([&] {
    require(name && (address || bytes));
    const Variable variable = find<Module>(module).variable(name);
    if (address) *address = reinterpret_cast<uintptr_t>(variable.address);
    if (bytes) *bytes = variable.bytes;
  });
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return in_context(
      [&](Context& context) { at(module) = context.modules.of(find<Binary>(library)).handle(); });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return driver_query([&] { at(library) = find<Symbol>(kernel).binary.handle(); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return driver_query([&] { at(module) = find<Function>(function).module.handle(); });
}

// A function is loaded when its handle is made.
CUresult cuFuncLoad(CUfunction function) {
  return driver_query([&] { find<Function>(function); });
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  return driver_query([&] {
    find<Function>(function);
    at(state) = CU_FUNCTION_LOADING_STATE_LOADED;
  });
}

CUresult cuLinkCreate_v2(unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
  return in_context([&](Context&) {
    require(link != nullptr);
    *link = create<Link>(nullptr, options_of(count, options, values)).handle();
  });
}

CUresult cuLinkAddData_v2(CUlinkState link, CUjitInputType type, void* data, size_t bytes,
                          const char* name, unsigned, CUjit_option*, void**) {
  return add_input(link, type, [&] {
    return images_in({&at(static_cast<const char*>(data)), bytes}, name ? name : "input");
  });
}

CUresult cuLinkAddFile_v2(CUlinkState link, CUjitInputType type, const char* path, unsigned,
                          CUjit_option*, void**) {
  return add_input(link, type, [&] { return images_in_file(path); });
}

CUresult cuLinkComplete(CUlinkState handle, void** image, size_t* bytes) {
  return in_context([&](Context& context) {
    Link& link = find<Link>(handle);
    require(image && !link.images.empty());
    link.options.logging([&] { context.modules.unload(context.modules.load(link.images)); });
    link.result = pack(link.images);
    *image = link.result.data();
    if (bytes) *bytes = link.result.size();
  });
}

CUresult cuLinkDestroy(CUlinkState link) {
  return driver_query([&] { destroy(find<Link>(link)); });
}

HEDDLE_ALIAS(cuLinkCreate, cuLinkCreate_v2, 4)
HEDDLE_ALIAS(cuLinkAddData, cuLinkAddData_v2, 8)
HEDDLE_ALIAS(cuLinkAddFile, cuLinkAddFile_v2, 6)
