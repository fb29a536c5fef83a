// A shared library with a kernel, which lifetime.cu opens and closes.
#include <cstdio>

__device__ int calls;

static __global__ void greet() { printf("plugin call %d\n", ++calls); }

__managed__ int answer = 42;

extern "C" void answer_in_a_host_function() {
  cudaLaunchHostFunc(
      nullptr, [](void*) { std::printf("%d\n", answer); }, nullptr);
  cudaDeviceSynchronize();
}

extern "C" void greet_from_plugin() { greet<<<1, 1>>>(); }
