// Each benchmark sets its memory up, runs its kernels, checks their values and returns one figure.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "kernels.h"

namespace silicon {

constexpr size_t kKiB = 1 << 10;
constexpr size_t kMiB = 1 << 20;

inline void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "silicon: %s\n", otherwise);
  std::exit(1);
}

inline void check(cudaError_t error) { require(error == cudaSuccess, cudaGetErrorString(error)); }

inline int attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

template <typename T>
class Buffer {
 public:
  explicit Buffer(size_t count) { check(cudaMalloc(&data_, count * sizeof(T))); }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }
  T* get() const { return data_; }

 private:
  T* data_ = nullptr;
};

class Report : public Buffer<Result> {
 public:
  Report() : Buffer(1) { check(cudaMemset(get(), 0, sizeof(Result))); }

  double cycles_if_value_is(uint64_t expected) const {
    check(cudaGetLastError());
    Result result{};
    check(cudaMemcpy(&result, get(), sizeof result, cudaMemcpyDeviceToHost));
    require(result.value == expected, "a kernel computed a wrong value");
    return static_cast<double>(result.cycles);
  }
};

template <typename Word>
struct Indices : Buffer<Word> {
  explicit Indices(size_t count) : Buffer<Word>(count) {
    fill_with_indices<<<count / kBlockThreads, kBlockThreads>>>(this->get());
  }
};

inline void empty_l2(const Report& report) {
  const size_t lines = 2 * size_t(attribute(cudaDevAttrL2CacheSize)) / sizeof(Line);
  const Buffer<Line> zeros(lines);
  check(cudaMemset(zeros.get(), 0, lines * sizeof(Line)));
  sweep<<<4 * lines / kBlockThreads, kBlockThreads>>>(report.get(), zeros.get());
  check(cudaDeviceSynchronize());
}

template <typename Pattern>
double seconds_of(int blocks, Pattern pattern) {
  const Buffer<Span> device_span(1);
  check(cudaMemset(device_span.get(), 0, sizeof(Span)));
  timed<<<blocks, kBlockThreads>>>(Spanned<Pattern>{pattern, device_span.get()});
  Span span{};
  check(cudaMemcpy(&span, device_span.get(), sizeof span, cudaMemcpyDeviceToHost));
  return 1e-9 * static_cast<double>(span.end - span.start);
}

inline double fma_latency() {
  constexpr int kCount = 4096;
  const Report report;
  timed<<<1, 1>>>(FmaChain{report.get(), kCount, 1});
  return report.cycles_if_value_is(2 * kCount) / kCount;
}

inline double shared_latency() {
  constexpr int kCount = 2048;
  const Report report;
  timed<<<1, 1>>>(SharedChase{report.get(), kCount});
  return report.cycles_if_value_is(2 * kCount % SharedChase::kWords) / kCount;
}

enum class Start { kAfterOneLap, kFromEmptyL2 };

// Links `linked` of a buffer's lines into a ring in random order, and follows it.
inline double chase_latency(size_t bytes, uint32_t linked, Start start) {
  constexpr int kCount = 2048;
  const size_t line_count = bytes / sizeof(Line);
  std::mt19937 random;
  std::vector<bool> taken(line_count);
  std::vector<uint32_t> order;
  while (order.size() < linked) {
    const auto line = static_cast<uint32_t>(random() % line_count);
    if (!taken[line]) order.push_back(line);
    taken[line] = true;
  }
  const Report report;
  const Buffer<Line> lines(line_count);
  const Buffer<uint32_t> device_order(linked);
  check(cudaMemcpy(device_order.get(), order.data(), linked * sizeof(uint32_t),
                   cudaMemcpyHostToDevice));
  link_ring<<<linked / kBlockThreads + 1, kBlockThreads>>>(lines.get(), device_order.get(), linked);
  const Line* const first = lines.get() + order[0];
  if (start == Start::kAfterOneLap) {
    timed<<<1, 1>>>(GlobalChase{report.get(), static_cast<int>(linked / 2), first});
  } else {
    empty_l2(report);
  }
  timed<<<1, 1>>>(GlobalChase{report.get(), kCount, first});
  const Line* const last = lines.get() + order[2 * kCount % linked];
  return report.cycles_if_value_is(reinterpret_cast<uint64_t>(last)) / kCount;
}

inline double cache_latency(size_t bytes) {
  return chase_latency(bytes, bytes / sizeof(Line), Start::kAfterOneLap);
}

inline double l1_latency() { return cache_latency(12 * kKiB); }
inline double l2_latency() { return cache_latency(1 * kMiB); }
inline double far_l2_latency() { return cache_latency(34 * kMiB); }
// The ring is longer than the chase, so no line is read twice.
inline double dram_latency() { return chase_latency(1024 * kMiB, 5000, Start::kFromEmptyL2); }

constexpr int kRereads = 512;

inline double bytes_per_cycle(const Report& report, size_t word_bytes) {
  constexpr uint64_t kWords = kRows * kBlockThreads;
  const uint64_t sum = 2 * kRereads / kRows * (kWords * (kWords - 1) / 2);
  return kRereads * kBlockThreads * word_bytes / report.cycles_if_value_is(sum);
}

inline double shared_bandwidth() {
  const Report report;
  timed<<<1, kBlockThreads>>>(SharedReread{report.get(), kRereads});
  return bytes_per_cycle(report, sizeof(uint32_t));
}

template <typename Word>
double l1_bandwidth() {
  const Report report;
  const Indices<Word> words(kRows * kBlockThreads);
  timed<<<1, kBlockThreads>>>(L1Reread<Word>{report.get(), kRereads, words.get(), 0});
  return bytes_per_cycle(report, sizeof(Word));
}

// Here and for DRAM, a short run's time is taken from a long one's. That removes the ramp and the
// tail, which the published runs are long enough to hide.
inline double l2_bandwidth() {
  constexpr int kShort = 4;
  constexpr int kLong = 20;
  const int blocks = attribute(cudaDevAttrMultiProcessorCount);
  const uint32_t rows = attribute(cudaDevAttrL2CacheSize) / 8 / L2Reread::kRowBytes;
  const Report report;
  const Indices<uint64_t> words(2 * rows * kBlockThreads);
  const auto seconds = [&](int count) {
    return seconds_of(
        blocks, L2Reread{report.get(), count, reinterpret_cast<ulonglong2*>(words.get()), rows});
  };
  seconds(kLong);
  const double longer = seconds(kLong);
  const double extra = longer - seconds(kShort);
  report.cycles_if_value_is(0);
  return 1e-9 * blocks * (kLong - kShort) * L2Reread::kRowBytes / extra;
}

inline double dram_bandwidth() {
  constexpr uint32_t kShort = 4 * kMiB / sizeof(uint64_t);
  constexpr uint32_t kLong = 40 * kMiB / sizeof(uint64_t);
  constexpr uint32_t kFirst = kBlockThreads;
  const Report report;
  const Indices<uint64_t> words(kFirst + kShort + kLong);
  empty_l2(report);
  const auto seconds = [&](uint32_t first, uint32_t count) {
    return seconds_of(count / kBlockThreads, ReadStream{report.get(), words.get(), first});
  };
  seconds(0, kFirst);  // A kernel's first launch costs more.
  const double shorter = seconds(kFirst, kShort);
  const double extra = seconds(kFirst + kShort, kLong) - shorter;
  report.cycles_if_value_is(0);
  return 1e-9 * (kLong - kShort) * sizeof(uint64_t) / extra;
}

inline double dram_scale_bandwidth() {
  constexpr uint32_t kShort = 2 * kMiB / sizeof(uint64_t);
  constexpr uint32_t kLong = 20 * kMiB / sizeof(uint64_t);
  // Write-backs keep pace with writes only when L2 has filled.
  const uint32_t filling = attribute(cudaDevAttrL2CacheSize) / 8 * 5 / sizeof(uint64_t);
  const uint32_t total = filling + kShort + kLong;
  const Report report;
  const Indices<uint64_t> from(total);
  const Buffer<uint64_t> to(total);
  empty_l2(report);
  const auto seconds = [&](uint32_t first, uint32_t count) {
    return seconds_of(count / kBlockThreads, ScaleStream{to.get(), from.get(), first});
  };
  seconds(0, filling);
  const double shorter = seconds(filling, kShort);
  const double extra = seconds(filling + kShort, kLong) - shorter;
  check_scaled<<<total / kBlockThreads, kBlockThreads>>>(report.get(), to.get());
  report.cycles_if_value_is(0);
  return 2e-9 * (kLong - kShort) * sizeof(uint64_t) / extra;
}

}  // namespace silicon
