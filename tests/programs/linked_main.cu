// With linked_library.cu: device code that -rdc links across two files.
#include "cases.h"

extern __device__ int calls;
extern __constant__ int factor;
__device__ int scale(int x);
void fill_with_library_secret(int* out);

static __device__ int secret = 5;  // The other file has one of the same name.

__global__ void scale_all(int* values) {
  values[threadIdx.x] = scale(values[threadIdx.x]) + secret;
}

CASE(functions_and_variables_link_across_files) {
  const int three = 3;
  int count = 0;
  OK(cudaMemcpyToSymbol(factor, &three, sizeof three));
  int* values = upload(counting(3));
  scale_all<<<1, 3>>>(values);
  EXPECT(download(values, 3) == std::vector<int>{5, 8, 11});
  OK(cudaMemcpyFromSymbol(&count, calls, sizeof count));
  EXPECT(count == 3);
}

CASE(static_names_stay_apart) {
  int own = 0, *out = device_array<int>(1);
  fill_with_library_secret(out);
  OK(cudaMemcpyFromSymbol(&own, secret, sizeof own));
  EXPECT(own == 5 && value_at(out) == 9);
}
