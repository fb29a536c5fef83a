// The access patterns. Kernels named `timed` are the ones to run at cycle level.
#pragma once

#include <cstdint>

namespace silicon {

constexpr int kUnroll = 32;
constexpr int kBlockThreads = 1024;

// What a kernel of one block reports. The host checks `value`, so no work can be left out.
struct Result {
  long long cycles;
  uint64_t value;
};

struct alignas(128) Line {
  const Line* next;
};

template <typename Word>
__global__ void fill_with_indices(Word* words) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  words[i] = static_cast<Word>(i);
}

__global__ void link_ring(Line* lines, const uint32_t* order, uint32_t count) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) lines[order[i]].next = &lines[order[(i + 1) % count]];
}

// Each pattern is an argument of this kernel, so one name selects them all.
template <typename Pattern>
__global__ void __launch_bounds__(kBlockThreads) timed(Pattern pattern) {
  pattern.run();
}

// From the start of a grid's first block to the end of its last, in nanoseconds.
struct Span {
  unsigned long long start;
  unsigned long long end;
};

__device__ inline unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)::"memory");
  return now;
}

// Events would add the command processor's work, which varies by a microsecond.
template <typename Pattern>
struct Spanned {
  // Only these report, since a block that does so holds its place for longer.
  static constexpr unsigned kLastBlocks = 256;
  Pattern pattern;
  Span* span;

  __device__ void run() const {
    if ((blockIdx.x | threadIdx.x) == 0) span->start = nanoseconds();
    pattern.run();
    if (gridDim.x - blockIdx.x > kLastBlocks) return;
    __syncthreads();
    if (threadIdx.x == 0) atomicMax(&span->end, nanoseconds());
  }
};

// Runs `step` in two passes and times the second, when the caches are warm.
template <int kSteps, typename Step>
__device__ long long cycles_when_warm(int count, Step step) {
  long long cycles = 0;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    __syncthreads();
    const long long start = clock64();
#pragma unroll 1
    for (int done = 0; done < count; done += kSteps) {
#pragma unroll
      for (int i = 0; i < kSteps; ++i) step(i);
    }
    __syncthreads();
    cycles = clock64() - start;
  }
  return cycles;
}

struct FmaChain {
  Result* result;
  int count;
  float one;

  __device__ void run() const {
    float x = 0;
    result->cycles = cycles_when_warm<256>(count, [&](int) {
      asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+f"(x) : "f"(one));
    });
    result->value = static_cast<uint64_t>(x);
  }
};

// The index must become an address at each step, as in the published figure.
struct SharedChase {
  static constexpr int kWords = 1021;
  Result* result;
  int count;

  __device__ void run() const {
    __shared__ uint64_t next[kWords];
    for (int i = 0; i < kWords; ++i) next[i] = (i + 1) % kWords;
    uint64_t at = 0;
    result->cycles = cycles_when_warm<kUnroll>(count, [&](int) { at = next[at]; });
    result->value = at;
  }
};

struct GlobalChase {
  Result* result;
  int count;
  const Line* first;

  __device__ void run() const {
    uint64_t at = reinterpret_cast<uint64_t>(first);
    result->cycles = cycles_when_warm<kUnroll>(count, [&](int) {
      asm volatile("ld.global.u64 %0, [%0];" : "+l"(at));
    });
    result->value = at;
  }
};

// One block reads rows of one word per thread, again and again.
constexpr int kRows = 4;

__device__ inline void report(Result* result, long long cycles, uint32_t sum) {
  if (threadIdx.x == 0) result->cycles = cycles;
  atomicAdd(reinterpret_cast<unsigned long long*>(&result->value), sum);
}

struct SharedReread {
  Result* result;
  int count;

  __device__ void run() const {
    __shared__ volatile uint32_t words[kRows * kBlockThreads];
    for (int i = threadIdx.x; i < kRows * kBlockThreads; i += kBlockThreads) words[i] = i;
    uint32_t sum = 0;
    const long long cycles = cycles_when_warm<kUnroll>(
        count, [&](int i) { sum += words[i % kRows * kBlockThreads + threadIdx.x]; });
    report(result, cycles, sum);
  }
};

template <typename Word>
struct L1Reread {
  Result* result;
  int count;
  const Word* words;
  int zero;  // The compiler cannot know it, and so cannot keep the words in registers.

  __device__ void run() const {
    const Word* column = words + threadIdx.x;
    Word sum = 0;
    const long long cycles = cycles_when_warm<kUnroll>(count, [&](int i) {
      if (i % kRows == 0) column += zero;
      sum += column[i % kRows * kBlockThreads];
    });
    report(result, cycles, static_cast<uint32_t>(sum));
  }
};

// Each block reads on from its own place in a ring far larger than L1. The words are their indices.
struct L2Reread {
  static constexpr int kRowBytes = kBlockThreads * sizeof(ulonglong2);
  Result* result;
  int count;
  const ulonglong2* pairs;
  uint32_t rows;

  __device__ void run() const {
    uint64_t wrong = 0;
#pragma unroll 4
    for (int i = 0; i < count; ++i) {
      const uint32_t at = (blockIdx.x * 17 + i) % rows * kBlockThreads + threadIdx.x;
      const ulonglong2 pair = pairs[at];
      wrong |= (pair.x + pair.y) ^ (4 * at + 1);
    }
    if (wrong != 0) result->value = 1;
  }
};

// One 8-byte element for each thread.
struct ReadStream {
  Result* result;
  const uint64_t* words;
  uint32_t first;

  __device__ void run() const {
    const uint32_t i = first + blockIdx.x * kBlockThreads + threadIdx.x;
    if (words[i] != i) result->value = 1;
  }
};

struct ScaleStream {
  uint64_t* to;
  const uint64_t* from;
  uint32_t first;

  __device__ void run() const {
    const uint32_t i = first + blockIdx.x * kBlockThreads + threadIdx.x;
    to[i] = 3 * from[i];
  }
};

__global__ void check_scaled(Result* result, const uint64_t* words) {
  const uint32_t i = blockIdx.x * kBlockThreads + threadIdx.x;
  if (words[i] != 3 * i) result->value = 1;
}

// Pushes everything else out of L2, and leaves nothing dirty there.
__global__ void sweep(Result* result, const Line* zeros) {
  const auto* const sectors = reinterpret_cast<const uint64_t*>(zeros);
  if (sectors[4 * (size_t{blockIdx.x} * blockDim.x + threadIdx.x)] != 0) result->value = 1;
}

}  // namespace silicon
