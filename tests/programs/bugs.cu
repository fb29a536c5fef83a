// Planted bugs for --check. `bugs NAME` runs one, whose guilty lines end in a comment with its
// name. `bugs` alone runs the correct twin of each, and other correct code that looks suspicious.
// With a second argument it aborts at the end.
#include <cooperative_groups.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cub/block/block_merge_sort.cuh>
#include <vector>

struct Pair {
  const char* name;
  void (*correct)();
  void (*wrong)();
};

std::vector<Pair> pairs;
std::vector<void*> arrays;

#define PLANT(name)                                                                                \
  template <bool kBug>                                                                             \
  void run_##name();                                                                               \
  const bool name##_added = (pairs.push_back({#name, run_##name<false>, run_##name<true>}), true); \
  template <bool kBug>                                                                             \
  void run_##name()

#define CORRECT(name)                                                              \
  void run_##name();                                                               \
  const bool name##_added = (pairs.push_back({#name, run_##name, nullptr}), true); \
  void run_##name()

// Arrays of a multiple of 256 bytes lie back to back.
template <class T = int>
T* blank(size_t count) {
  T* array = nullptr;
  cudaMalloc(&array, count * sizeof(T));
  arrays.push_back(array);
  return array;
}

template <class T = int>
T* zeros(size_t count) {
  T* array = blank<T>(count);
  cudaMemset(array, 0, count * sizeof(T));
  return array;
}

#define TID static_cast<int>(threadIdx.x)
#define GID static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)
constexpr unsigned kAll = 0xFFFFFFFF;

#include "bugs_init.h"
#include "bugs_memory.h"
#include "bugs_race.h"
#include "bugs_sync.h"

int main(int argc, char** argv) {
  int ran = 0;
  for (const Pair& pair : pairs) {
    if (argc > 1 && std::strcmp(argv[1], pair.name) != 0) continue;
    argc > 1 ? pair.wrong() : pair.correct();
    if (cudaDeviceSynchronize() != cudaSuccess && argc == 1) return 1;
    for (void* array : arrays) cudaFree(array);
    arrays.clear();
    ++ran;
  }
  if (argc > 2) std::abort();
  std::printf("%d ran\n", ran);
  return 0;
}
