// A kernel that NVRTC compiles while the program runs.
#include <cuda.h>
#include <nvrtc.h>

#include "cases.h"

CASE(both_outputs_of_nvrtc_load) {
  nvrtcProgram program;
  const char* options[] = {"-arch=sm_75"};
  const char* source =
      R"(extern "C" __global__ void square(int* x) { x[threadIdx.x] *= x[threadIdx.x]; })";
  EXPECT(nvrtcCreateProgram(&program, source, "square.cu", 0, nullptr, nullptr) == NVRTC_SUCCESS);
  EXPECT(nvrtcCompileProgram(program, 1, options) == NVRTC_SUCCESS);
  int* values = upload(counting(3, 1));
  for (const bool as_cubin : {false, true}) {
    size_t bytes = 0;
    EXPECT((as_cubin ? nvrtcGetCUBINSize : nvrtcGetPTXSize)(program, &bytes) == NVRTC_SUCCESS);
    std::vector<char> image(bytes);
    EXPECT((as_cubin ? nvrtcGetCUBIN : nvrtcGetPTX)(program, image.data()) == NVRTC_SUCCESS);
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    void* arguments[] = {&values};
    EXPECT(cuModuleLoadData(&module, image.data()) == CUDA_SUCCESS);
    EXPECT(cuModuleGetFunction(&function, module, "square") == CUDA_SUCCESS);
    EXPECT(cuLaunchKernel(function, 1, 1, 1, 3, 1, 1, 0, 0, arguments, 0) == CUDA_SUCCESS);
  }
  EXPECT(download(values, 3) == std::vector<int>{1, 16, 81});
}
