// CUDA's maths library and 16-bit types against the host's. The bounds are those of the CUDA C++
// Programming Guide, in units in the last place, plus one for the host's own rounding.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <limits>

#include "cases.h"

constexpr int kCount = 512;

template <class T, class Function>
__global__ void apply(Function function, T* values) {
  values[threadIdx.x] = function(values[threadIdx.x]);
}

template <class T, class Function>
void compare(const char* name, Function function, long double (*exact)(long double), double low,
             double high, int ulps) {
  std::vector<T> inputs(kCount);
  for (int i = 0; i < kCount; ++i) inputs[i] = T(low + (high - low) * (i + 0.37) / kCount);
  T* values = upload(inputs);
  apply<<<1, kCount>>>(function, values);
  const std::vector<T> got = download(values, kCount);
  for (int i = 0; i < kCount; ++i) {
    const T wanted = T(exact(inputs[i]));
    const T ulp =
        std::nextafter(std::abs(wanted), std::numeric_limits<T>::infinity()) - std::abs(wanted);
    if (std::abs(got[i] - wanted) <= (ulps + 1) * ulp) continue;
    std::fprintf(stderr, "%s(%a) is %a, not %a\n", name, double(inputs[i]), double(got[i]),
                 double(wanted));
    ++failures;
    return;
  }
}

#define COMPARE(name, low, high, float_ulps, double_ulps)                                        \
  compare<float>(                                                                                \
      #name "f", [] __device__(float x) { return name##f(x); }, name##l, low, high, float_ulps); \
  compare<double>(                                                                               \
      #name, [] __device__(double x) { return name(x); }, name##l, low, high, double_ulps)

CASE(roots_and_powers) {
  COMPARE(sqrt, 0, 1e6, 0, 0);
  COMPARE(cbrt, -1e6, 1e6, 1, 1);
  COMPARE(exp, -80, 80, 2, 1);
  COMPARE(expm1, -2, 2, 1, 1);
  COMPARE(log, 0, 100, 1, 1);
  COMPARE(log2, 0, 100, 1, 1);
  COMPARE(log1p, -1, 3, 1, 1);
}

CASE(trigonometry) {
  COMPARE(sin, -10, 10, 2, 2);
  COMPARE(cos, 1e9, 1e15, 2, 2);  // Takes the slow reduction, which uses local memory.
  COMPARE(tan, -10, 10, 4, 2);
  COMPARE(asin, -1, 1, 2, 2);
  COMPARE(atan, -50, 50, 2, 2);
  COMPARE(tanh, -6, 6, 2, 1);
}

CASE(special_functions) {
  COMPARE(erf, -4, 4, 2, 2);
  COMPARE(tgamma, 0.1, 30, 5, 10);
  COMPARE(rint, -300, 300, -1, -1);
}

// The toolkit's headers implement these operators in plain C++ for the host.
template <class T>
__host__ __device__ float mix(float a, float b) {
  const T x(a), y(b);
  const T sum = x + y, difference = x - y;
  return float(x < y ? sum * difference : -sum);
}

template <class T>
__global__ void mix_neighbours(const float* in, float* out) {
  out[threadIdx.x] = mix<T>(in[threadIdx.x], in[threadIdx.x + 1]);
}

template <class T>
void compare_mixes() {
  std::vector<float> inputs(kCount + 1);
  for (int i = 0; i <= kCount; ++i) inputs[i] = std::ldexp(std::sin(float(i)), i % 29 - 22);
  float* out = device_array<float>(kCount);
  mix_neighbours<T><<<1, kCount>>>(upload(inputs), out);
  const std::vector<float> got = download(out, kCount);
  for (int i = 0; i < kCount; ++i) EXPECT(got[i] == mix<T>(inputs[i], inputs[i + 1]));
}

CASE(half_arithmetic) { compare_mixes<__half>(); }
CASE(bfloat16_arithmetic) { compare_mixes<__nv_bfloat16>(); }

__global__ void sum_pairs(__half2* sum) {
  atomicAdd(sum, __hmul2(__floats2half2_rn(threadIdx.x, 1), __floats2half2_rn(2, -0.25f)));
}

CASE(half_pairs) {
  __half2* sum = device_array<__half2>(1);
  sum_pairs<<<1, 32>>>(sum);
  const __half2 got = value_at(sum);
  EXPECT(__low2float(got) == 31 * 32 && __high2float(got) == -8);
}
