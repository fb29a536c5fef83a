// With linked_library.cu: prints the registers of kernels, and how many blocks an SM holds.
#include <cstdio>

#ifdef __CUDACC_RDC__
__device__ int scale(int x);
#else
__device__ int scale(int x) { return x; }
#endif

// Its registers count for a kernel that calls it, which with -rdc only the device link knows.
__device__ __noinline__ void mix(volatile int* values) {
  int kept[90];
#pragma unroll
  for (int i = 0; i < 90; ++i) kept[i] = values[i];
#pragma unroll
  for (int i = 0; i < 90; ++i) values[i] = kept[89 - i];
}

extern "C" __global__ void light(int* values) { *values = scale(*values); }
extern "C" __global__ void heavy(int* values) { mix(values); }

void print(const char* name, void (*kernel)(int*)) {
  cudaFuncAttributes attributes{};
  int blocks = 0;
  cudaFuncGetAttributes(&attributes, kernel);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 128, 0);
  std::printf("%s %d %d\n", name, attributes.numRegs, blocks);
}

int main() {
  print("heavy", heavy);
  print("light", light);
}
