__device__ int calls;
__constant__ int factor = 1;
static __device__ int secret = 8;

__device__ int scale(int x) {
  atomicAdd(&calls, 1);
  return x * factor;
}

static __global__ void reveal(int* out) { *out = ++secret; }

void fill_with_library_secret(int* out) { reveal<<<1, 1>>>(out); }
