// One kernel that needs no CUDA headers, for every compiler that emits PTX. The host compiles the
// same function, which gives the expected values.
#include "compiled_kernel.h"

#ifdef __clang__
#include <__clang_cuda_builtin_vars.h>
#endif

extern "C" __attribute__((global)) void k(unsigned* out) {
  __attribute__((shared)) unsigned exchange[64];
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  exchange[threadIdx.x] = compiled::mixture(id);
  __syncthreads();
  out[id] = exchange[63 - threadIdx.x];
}
