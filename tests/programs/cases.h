// The frame of a self-checking program. It runs every CASE, or the one that its argument names, on
// a freshly reset device. Only CUDA is used, so the programs can also run on a real GPU.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>
#include <vector>

struct Case {
  const char* name;
  void (*run)();
};

inline std::vector<Case> cases;
inline int failures = 0;

#define CASE(name)                                                         \
  static void name();                                                      \
  static const bool name##_added = (cases.push_back({#name, name}), true); \
  static void name()

inline void expect(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  if (++failures <= 20) std::fprintf(stderr, "%s:%d: false: %s\n", file, line, text);
}

inline void expect_error(cudaError_t got, cudaError_t wanted, const char* text, const char* file,
                         int line) {
  if (got == wanted) return;
  ++failures;
  std::fprintf(stderr, "%s:%d: %s gave %s, not %s\n", file, line, text, cudaGetErrorName(got),
               cudaGetErrorName(wanted));
}

#define EXPECT(...) expect((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define FAILS(wanted, ...) expect_error((__VA_ARGS__), wanted, #__VA_ARGS__, __FILE__, __LINE__)
#define OK(...) FAILS(cudaSuccess, __VA_ARGS__)

// Zeroed device memory, which the next reset frees.
template <class T>
T* device_array(size_t count) {
  T* array = nullptr;
  OK(cudaMalloc(&array, count * sizeof(T)));
  OK(cudaMemset(array, 0, count * sizeof(T)));
  return array;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* array = device_array<T>(values.size());
  OK(cudaMemcpy(array, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return array;
}

template <class T>
std::vector<T> download(const T* array, size_t count) {
  std::vector<T> values(count);
  OK(cudaMemcpy(values.data(), array, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

template <class T>
T value_at(const T* pointer) {
  return download(pointer, 1)[0];
}

inline std::vector<int> counting(size_t count, int first = 0) {
  std::vector<int> values(count);
  for (int& value : values) value = first++;
  return values;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  OK(cudaEventCreateWithFlags(&event, flags));
  return event;
}

int main(int argc, char** argv) {
  int ran = 0;
  for (const Case& each : cases) {
    if (argc > 1 && std::strcmp(argv[1], each.name) != 0) continue;
    const int before = failures;
    each.run();
    OK(cudaDeviceReset());
    cudaGetLastError();
    std::printf("%s %s\n", failures == before ? "PASS" : "FAIL", each.name);
    ++ran;
  }
  return ran == 0 || failures > 0;
}
