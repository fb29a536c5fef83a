// Counts the primes below 100,000 on the GPU.
//
//   nvcc -cudart shared primes.cu -o primes
//   heddle run ./primes

#include <cstdio>
#include <cstdlib>

__global__ void count_primes(unsigned limit, unsigned* count) {
  const unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
  bool prime = n >= 2 && n < limit;
  for (unsigned divisor = 2; prime && divisor * divisor <= n; ++divisor) prime = n % divisor != 0;
  const unsigned in_block = __syncthreads_count(prime);
  if (threadIdx.x == 0) atomicAdd(count, in_block);
}

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

int main() {
  constexpr unsigned kLimit = 100000;
  constexpr unsigned kKnownCount = 9592;
  constexpr unsigned kBlock = 256;

  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  unsigned* device_count = nullptr;
  check(cudaMalloc(&device_count, sizeof *device_count));
  check(cudaMemset(device_count, 0, sizeof *device_count));
  count_primes<<<(kLimit + kBlock - 1) / kBlock, kBlock>>>(kLimit, device_count);
  check(cudaGetLastError());
  unsigned count = 0;
  check(cudaMemcpy(&count, device_count, sizeof count, cudaMemcpyDeviceToHost));
  check(cudaFree(device_count));

  const bool right = count == kKnownCount;
  std::printf("%s primes: %s found %u below %u\n", right ? "PASS" : "FAIL", device.name, count,
              kLimit);
  return right ? 0 : 1;
}
