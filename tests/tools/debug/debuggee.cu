// What the debugger's tests debug. They find lines by the names in the comments, and choose a case
// by the first argument.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

__device__ int answer = 42;

struct Pair {
  int first;
  float second;
};

__host__ __device__ int twice(int n) {
  return 2 * n;  // @twice
}

__device__ __forceinline__ int plus_one(int n) {
  return n + 1;  // @plus_one
}

__device__ int square(int n) {
  int product = n * n;  // @square
  return product;
}

// out[i] = scale * j * j + 2 * i + 1, where j is i's mirror image in its block.
__global__ void mirror(int* out, int scale) {
  __shared__ int tile[64];
  int i = blockIdx.x * blockDim.x + threadIdx.x;  // @first
  Pair pair = {i, 0.5f * i};                      // @pair
  tile[threadIdx.x] = square(i);                  // @call
  __syncthreads();                                // @barrier
  int other = tile[63 - threadIdx.x];             // @behind
  int extra = plus_one(twice(pair.first));        // @inline
  out[i] = scale * other + extra;                 // @store
}

__global__ void stray(int* out) {
  int* target = blockIdx.x == 1 && threadIdx.x == 37 ? reinterpret_cast<int*>(16) : out;
  *target = 1;  // @stray
}

__global__ void spin(volatile int* flag) {
  while (*flag == 0) {
    flag[1] = 0;  // @spin
  }
}

__global__ void count_up(int* out) {
  int total = 0;
  for (int k = 1; k <= 5; ++k) {
    total += k;  // @loop
  }
  out[0] = total;  // @after_loop
}

void tick() { std::this_thread::yield(); }

int main(int argc, char** argv) {
  const char* name = argc > 1 ? argv[1] : "mirror";  // @main
  constexpr int kCount = 256;
  int* numbers = nullptr;
  cudaMalloc(&numbers, kCount * sizeof(int));  // @allocate
  cudaMemset(numbers, 0, kCount * sizeof(int));
  cudaDeviceSynchronize();
  int scale = twice(5);  // @scale
  if (strcmp(name, "mirror") == 0) mirror<<<4, 64>>>(numbers, scale);
  if (strcmp(name, "stray") == 0) stray<<<2, 64>>>(numbers);
  if (strcmp(name, "count") == 0) count_up<<<1, 1>>>(numbers);
  if (strcmp(name, "overrun") == 0) mirror<<<5, 64>>>(numbers, scale);
  if (strcmp(name, "open") == 0)
    reinterpret_cast<void (*)(int*)>(dlsym(dlopen(argv[2], RTLD_NOW), "launch"))(numbers);
  if (strcmp(name, "threads") == 0) {
    std::thread other([] {
      for (int i = 0; i < 20; ++i) tick();
    });
    for (int i = 0; i < 20; ++i) {
      count_up<<<1, 1>>>(numbers);
      cudaDeviceSynchronize();
    }
    other.join();
  }
  if (strcmp(name, "refused") == 0) cudaSetDevice(99);
  if (strcmp(name, "echo") == 0) {
    char line[80] = "";
    for (int i = 2; i < argc; ++i) printf("argument <%s>\n", argv[i]);
    printf("input <%s> variable <%s>\n", fgets(line, sizeof line, stdin) ? line : "",
           getenv("GREETING"));
    return 9;
  }
  if (strcmp(name, "spin") == 0 || strcmp(name, "host_spin") == 0) {
    puts("spinning");
    fflush(stdout);
    for (volatile bool spins = name[0] == 'h'; spins;) continue;  // @host_spin
    spin<<<1, 32>>>(numbers);
  }
  int results[kCount] = {};
  cudaError_t status = cudaMemcpy(results, numbers, sizeof results, cudaMemcpyDeviceToHost);
  long sum = 0;  // @copied
  for (int result : results) sum += result;
  printf("sum %ld, status %d\n", sum, status);
  cudaFree(numbers);
  return 0;
}
