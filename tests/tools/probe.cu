// Prints what it sees of its GPU and its arguments. It is built in several ways.

#include <cstdio>

__global__ void greet(int rounds) {
  for (volatile int i = 0; i < rounds; i = i + 1) {
  }
  printf("hello from the GPU\n");
}

int main(int argc, char** argv) {
  cudaDeviceProp device;
  if (cudaGetDeviceProperties(&device, 0) != cudaSuccess) return 99;
  std::printf("%s, %d SMs\n", device.name, device.multiProcessorCount);
  for (int i = 1; i < argc; ++i) std::printf("<%s>\n", argv[i]);
  greet<<<1, 1>>>(10000);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 98;
}
