// Matrices, asynchronous copies, FP8 and alloca, as NVIDIA's headers reach them.
#include <alloca.h>
#include <cuda_awbarrier_primitives.h>
#include <cuda_fp8.h>
#include <cuda_pipeline_primitives.h>
#include <mma.h>

#include "cases.h"

namespace wmma = nvcuda::wmma;

constexpr int kSize = 64;

// Each warp has a tile of the product. Strips of A and B are copied in while the last are in use.
__global__ void multiply(const half* a, const half* b, float* c) {
  __shared__ alignas(32) half a_strips[2][kSize][16];
  __shared__ alignas(32) half b_strips[2][16][kSize];
  const int t = threadIdx.x;
  const auto fetch = [&](int step) {
    const int k = 16 * step;
    if (t < 128 && k < kSize) {
      __pipeline_memcpy_async(&a_strips[step % 2][t / 2][t % 2 * 8],
                              &a[t / 2 * kSize + k + t % 2 * 8], 16);
      __pipeline_memcpy_async(&b_strips[step % 2][t / 8][t % 8 * 8],
                              &b[(k + t / 8) * kSize + t % 8 * 8], 16);
    }
    __pipeline_commit();
  };
  const int row = t / 128 * 16, column = t / 32 % 4 * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> x;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> y;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(sums, 1.0f);
  fetch(0);
  for (int step = 0; step < kSize / 16; ++step) {
    fetch(step + 1);
    __pipeline_wait_prior(1);
    __syncthreads();
    wmma::load_matrix_sync(x, a_strips[step % 2][row], 16);
    wmma::load_matrix_sync(y, &b_strips[step % 2][0][column], kSize);
    wmma::mma_sync(sums, x, y, sums);
    __syncthreads();
  }
  for (float& sum : sums.x) sum *= 2;
  wmma::store_matrix_sync(&c[row * kSize + column], sums, kSize, wmma::mem_row_major);
}

CASE(pipelined_matrix_product) {
  const auto a_at = [](int i) { return i * 7 % 13 - 6; };
  const auto b_at = [](int i) { return i * 5 % 11 - 5; };
  std::vector<half> a, b;
  for (int i = 0; i < kSize * kSize; ++i) {
    a.push_back(a_at(i));
    b.push_back(b_at(i));
  }
  float* const c = device_array<float>(kSize * kSize);
  multiply<<<1, 512>>>(upload(a), upload(b), c);
  const std::vector<float> got = download(c, kSize * kSize);
  for (int i = 0; i < kSize * kSize; ++i) {
    int sum = 1;
    for (int k = 0; k < kSize; ++k)
      sum += a_at(i / kSize * kSize + k) * b_at(k * kSize + i % kSize);
    EXPECT(got[i] == 2 * sum);
  }
}

__global__ void reverse(int* values) {
  __shared__ int tile[96];
  __shared__ __mbarrier_t barrier;
  if (threadIdx.x == 0) __mbarrier_init(&barrier, 96);
  __syncthreads();
  int* const own = &values[blockIdx.x * 96 + threadIdx.x];
  __pipeline_memcpy_async(&tile[threadIdx.x], own, sizeof(int));
  __pipeline_arrive_on(&barrier);
  const __mbarrier_token_t token = __mbarrier_arrive(&barrier);
  while (!__mbarrier_test_wait(&barrier, token)) {
  }
  *own = tile[95 - threadIdx.x];
}

CASE(copies_behind_a_barrier) {
  int* const values = upload(counting(960));
  reverse<<<10, 96>>>(values);
  const std::vector<int> got = download(values, 960);
  for (int i = 0; i < 960; ++i) EXPECT(got[i] == i / 96 * 96 + 95 - i % 96);
}

// On the host, NVIDIA's header does these conversions in software.
__host__ __device__ unsigned long long through_fp8(unsigned short bits) {
  unsigned long long all = 0;
  for (const __nv_fp8_interpretation_t format : {__NV_E4M3, __NV_E5M2}) {
    const __half_raw value = {bits};
    const __nv_fp8_storage_t narrow = __nv_cvt_halfraw_to_fp8(value, __NV_SATFINITE, format);
    all = all << 32 | narrow << 16 | __nv_cvt_fp8_to_halfraw(narrow, format).x;
  }
  return all;
}

__global__ void convert(unsigned long long* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = through_fp8(i);
}

CASE(every_half_through_fp8) {
  auto* const out = device_array<unsigned long long>(65536);
  convert<<<256, 256>>>(out);
  const auto got = download(out, 65536);
  for (unsigned i = 0; i < 65536; ++i) EXPECT((i & 0x7FFF) > 0x7C00 || got[i] == through_fp8(i));
}

__noinline__ __device__ int sum_of(const int* values, int count) {
  return count == 0 ? 0 : values[0] + sum_of(values + 1, count - 1);
}

__global__ void triangles(int* out) {
  const int count = threadIdx.x % 9 + 1;
  int* const values = static_cast<int*>(alloca(count * sizeof(int)));
  for (int i = 0; i < count; ++i) values[i] = __vsadu4(0x01020304 * (i + 1), 0x04040404 * (i + 1));
  out[threadIdx.x] = sum_of(values, count);
}

CASE(alloca_and_sums_of_differences) {
  int* const out = device_array<int>(64);
  triangles<<<1, 64>>>(out);
  const std::vector<int> got = download(out, 64);
  for (int i = 0; i < 64; ++i) EXPECT(got[i] == 3 * (i % 9 + 1) * (i % 9 + 2));
}
