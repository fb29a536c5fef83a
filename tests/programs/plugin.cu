// A shared library with a kernel, which lifetime.cu opens and closes.
#include <cstdio>

__device__ int calls;

static __global__ void greet() { printf("plugin call %d\n", ++calls); }

extern "C" void greet_from_plugin() { greet<<<1, 1>>>(); }
