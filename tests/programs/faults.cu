// Launches the kernel that its argument names, in which thread (5,0,0) of block (1,0,0) goes wrong.
// It prints the error, and exits with 7 if that error stays until a reset and no longer.
// The test finds each guilty line by the comment at its end.
#include <cassert>
#include <cstdio>
#include <map>
#include <string>

__device__ bool guilty() { return blockIdx.x == 1 && threadIdx.x == 5; }

__device__ __noinline__ int descend(volatile int* data, int depth) {
  volatile int frame[16];
  frame[depth % 16] = depth;
  return depth == data[0] - 1 ? 0 : descend(data, depth + 1) + frame[data[1]];  // overflow
}

extern "C" {

__global__ void null_store(int*, int* null) {
  if (guilty()) *null = 1;  // null_store
}

__global__ void wild_load(int* data, int*) {
  if (guilty()) data[0] = data[1ll << 36];  // wild_load
}

__global__ void shared_overrun(int* data, int*) {
  __shared__ volatile int tile[32];
  if (guilty()) tile[data[0] + 1000000] = 1;  // shared_overrun
}

__global__ void misaligned(int* data, int*) {
  int* odd = reinterpret_cast<int*>(reinterpret_cast<char*>(data) + data[0] + 2);
  if (guilty()) *odd = 1;  // misaligned
}

__global__ void local_atomic(int* data, int*) {
  int own[2] = {};
  int* volatile hidden = own;
  if (guilty()) asm volatile("red.add.u32 [%0], 1;" ::"l"(hidden) : "memory");  // local_atomic
  data[0] = own[data[1]];
}

__global__ void trap(int*, int*) {
  if (guilty()) asm volatile("trap;");  // trap
}

__global__ void assertion(int* data, int*) {
  assert(!guilty() || data[0] == 42);  // assertion
}

__global__ void overflow(int* data, int*) {
  if (guilty()) data[2] = descend(data, 0);
}

__global__ void bad_call(int* data, int*) {
  if (guilty()) reinterpret_cast<void (*)()>(data[0] + 12344ll)();  // bad_call
}

__global__ void bad_barrier(int* data, int*) {
  if (guilty()) asm volatile("barrier.sync %0;" ::"r"(data[0] + 16));  // bad_barrier
}

__global__ void deadlock(int*, int*) {
  if (blockIdx.x == 1) asm volatile("bar.sync 1, 96;");  // deadlock
}

__global__ void harmless(int* data, int*) { data[0] = 1; }

}  // extern "C"

static cudaError_t run(void (*kernel)(int*, int*)) {
  int* data = nullptr;
  cudaMalloc(&data, 64);
  cudaMemset(data, 0, 64);
  kernel<<<2, 64>>>(data, nullptr);
  return cudaDeviceSynchronize();
}

#define KERNEL(name) \
  { #name, name }

int main(int, char** argv) {
  const std::map<std::string, void (*)(int*, int*)> kernels = {
      KERNEL(null_store),   KERNEL(wild_load),   KERNEL(shared_overrun), KERNEL(misaligned),
      KERNEL(local_atomic), KERNEL(trap),        KERNEL(assertion),      KERNEL(overflow),
      KERNEL(bad_call),     KERNEL(bad_barrier), KERNEL(deadlock)};
  const cudaError_t error = run(kernels.at(argv[1]));
  std::puts(cudaGetErrorName(error));

  void* memory = nullptr;
  const bool sticks =
      cudaGetLastError() == error && cudaMalloc(&memory, 4) == error && run(harmless) == error;
  cudaDeviceReset();
  return sticks && run(harmless) == cudaSuccess ? 7 : 1;
}
