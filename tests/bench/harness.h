// Shared harness for the benchmark workloads.
//
//   build:  nvcc -O2 -cudart shared NAME.cu -o NAME
//   run:    NAME [small|medium|large]
//   stdout: NAME SIZE PASS|FAIL device_s=... device_wall_s=... native_s=...
//   exit:   0 pass, 1 mismatch, 2 bad usage or CUDA error (details on stderr)
//
// small is 0.3-1 million PTX warp instructions, medium about 10 times that and
// large 100-300 times that.
#pragma once

#include <cuda_runtime.h>

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <vector>

#define CUDA_CHECK(call)                                                 \
  do {                                                                   \
    const cudaError_t status_ = (call);                                  \
    if (status_ != cudaSuccess) {                                        \
      std::fprintf(stderr, "%s:%d: %s: %s\n", __FILE__, __LINE__, #call, \
                   cudaGetErrorString(status_));                         \
      std::exit(2);                                                      \
    }                                                                    \
  } while (0)

inline int ceil_div(int a, int b) { return (a + b - 1) / b; }

// A 64-bit linear congruential generator: the same inputs on every platform.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint32_t bits() {
    state_ = state_ * 6364136223846793005ull + 1442695040888963407ull;
    return static_cast<uint32_t>(state_ >> 32);
  }
  // An integer in [0, limit).
  int below(int limit) { return static_cast<int>((uint64_t{bits()} * limit) >> 32); }
  // A float in [-1, 1).
  float real() { return static_cast<float>(bits() >> 8) / (1 << 23) - 1.0f; }

  std::vector<float> reals(size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = real();
    return values;
  }

 private:
  uint64_t state_;
};

template <typename T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t count) : count_(count) {
    CUDA_CHECK(cudaMalloc(reinterpret_cast<void**>(&data_), bytes()));
  }
  explicit DeviceArray(const std::vector<T>& host) : DeviceArray(host.size()) {
    CUDA_CHECK(cudaMemcpy(data_, host.data(), bytes(), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  T* get() const { return data_; }

  std::vector<T> to_host() const {
    std::vector<T> host(count_);
    CUDA_CHECK(cudaMemcpy(host.data(), data_, bytes(), cudaMemcpyDeviceToHost));
    return host;
  }

 private:
  size_t bytes() const { return count_ * sizeof(T); }

  size_t count_;
  T* data_ = nullptr;
};

class Benchmark {
 public:
  Benchmark(const char* name, int argc, char** argv) : name_(name) {
    const char* wanted = argc > 1 ? argv[1] : size_name(0);
    while (size_ < 3 && std::strcmp(wanted, size_name(size_)) != 0) ++size_;
    if (size_ == 3 || argc > 2) {
      std::fprintf(stderr, "usage: %s [small|medium|large]\n", name);
      std::exit(2);
    }
  }

  int pick(int small, int medium, int large) const {
    return size_ == 0 ? small : size_ == 1 ? medium : large;
  }

  // Times from the first launch to the end of cudaDeviceSynchronize. The CPU
  // time is that of the whole process, so it includes any busy-waiting thread.
  template <typename Launches>
  void time_device(Launches launches) {
    const double cpu = now(CLOCK_PROCESS_CPUTIME_ID);
    const double wall = now(CLOCK_MONOTONIC);
    launches();
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaDeviceSynchronize());
    device_s_ = now(CLOCK_PROCESS_CPUTIME_ID) - cpu;
    device_wall_s_ = now(CLOCK_MONOTONIC) - wall;
  }

  // Times one run of the host loop on this thread's CPU clock: the mean of as
  // many runs as fill a quarter of a second, after one warm-up run.
  template <typename Loop>
  void time_native(Loop loop) {
    loop();
    const double start = now(CLOCK_THREAD_CPUTIME_ID);
    double elapsed = 0;
    long runs = 0;
    for (long batch = 1; elapsed < 0.25; batch = runs) {
      for (long i = 0; i < batch; ++i) {
        loop();
        asm volatile("" : : "r"(&loop) : "memory");  // Every run must really happen.
      }
      runs += batch;
      elapsed = now(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    native_s_ = elapsed / runs;
  }

  // Checks every element against an absolute tolerance. A NaN never passes.
  template <typename T>
  void compare(const std::vector<T>& got, const std::vector<T>& want, double tolerance) {
    if (got.size() != want.size()) {
      std::fprintf(stderr, "%s: %zu results, expected %zu\n", name_, got.size(), want.size());
      ++mismatches_;
      return;
    }
    for (size_t i = 0; i < want.size(); ++i) {
      const double g = got[i], w = want[i];
      if (std::fabs(g - w) <= tolerance) continue;
      if (++mismatches_ <= 5)
        std::fprintf(stderr, "%s: [%zu] is %.10g, expected %.10g +- %.3g\n", name_, i, g, w,
                     tolerance);
    }
  }

  // Prints the result line and returns the exit status.
  int finish() const {
    if (mismatches_) std::fprintf(stderr, "%s: %zu mismatches\n", name_, mismatches_);
    std::printf("%s %s %s device_s=%.6g device_wall_s=%.6g native_s=%.6g\n", name_,
                size_name(size_), mismatches_ ? "FAIL" : "PASS", device_s_, device_wall_s_,
                native_s_);
    return mismatches_ ? 1 : 0;
  }

 private:
  static const char* size_name(int size) {
    return size == 0 ? "small" : size == 1 ? "medium" : "large";
  }
  static double now(clockid_t clock) {
    timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
  }

  const char* name_;
  int size_ = 0;
  size_t mismatches_ = 0;
  double device_s_ = 0, device_wall_s_ = 0, native_s_ = 0;
};
