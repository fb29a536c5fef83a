// Launches an empty kernel as often as its argument says, and prints the CPU seconds for each.
#include "harness.h"

__global__ void nothing() {}

int main(int argc, char** argv) {
  const int launches = argc > 1 ? std::atoi(argv[1]) : 1;
  const std::clock_t start = std::clock();
  for (int i = 0; i < launches; ++i) nothing<<<1, 32>>>();
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaDeviceSynchronize());
  std::printf("launch_s=%.6g\n", double(std::clock() - start) / CLOCKS_PER_SEC / launches);
}
