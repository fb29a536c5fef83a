// Part of bugs.cu.
#pragma once

__global__ void copy(const int* in, int* out) {
  out[GID] = in[GID];  // never_written short_copy copied_blanks reused_block
}
PLANT(never_written) { copy<<<2, 32>>>(kBug ? blank(64) : zeros(64), blank(64)); }
PLANT(short_copy) {
  const int values[64] = {};
  int* in = blank(64);
  cudaMemcpy(in, values, sizeof values - (kBug ? 4 : 0), cudaMemcpyHostToDevice);
  copy<<<2, 32>>>(in, blank(64));
}
PLANT(copied_blanks) {
  int* half = blank(64);
  int* in = zeros(64);
  cudaMemset(half, 0, (kBug ? 32 : 64) * sizeof(int));
  cudaMemcpy(in, half, 64 * sizeof(int), cudaMemcpyDeviceToDevice);
  copy<<<2, 32>>>(in, blank(64));
}
PLANT(reused_block) {
  int* in = nullptr;
  cudaMallocAsync(&in, 64 * sizeof(int), nullptr);
  cudaMemsetAsync(in, 0, 64 * sizeof(int));
  cudaFreeAsync(in, nullptr);
  cudaMallocAsync(&in, 64 * sizeof(int), nullptr);
  if (!kBug) copy<<<2, 32>>>(zeros(64), in);
  copy<<<2, 32>>>(in, blank(64));
  cudaFreeAsync(in, nullptr);
}
CORRECT(written_by_the_host) {
  int* in = nullptr;
  cudaMallocManaged(&in, 64 * sizeof(int));
  arrays.push_back(in);
  std::memset(in, 0, 64 * sizeof(int));
  copy<<<2, 32>>>(in, blank(64));
}

__global__ void add_to(int* total) {
  atomicAdd(total, TID);  // blank_counter
}
PLANT(blank_counter) { add_to<<<1, 32>>>(kBug ? blank(1) : zeros(1)); }

// A later block must not inherit what an earlier one wrote.
__global__ void half_a_tile(int* out, int written) {
  __shared__ int tile[64];
  if (TID < written || blockIdx.x == 0) tile[TID] = TID;
  __syncthreads();
  out[GID] = 2 * tile[63 - TID];  // blank_shared
}
PLANT(blank_shared) { half_a_tile<<<2, 64>>>(blank(128), kBug ? 63 : 64); }

__global__ void half_a_local(int* out, int written, int at) {
  int values[16];
  for (int i = 0; i < written; ++i) values[i] = i * TID;
  out[TID] = values[at] + 1;  // blank_local
}
PLANT(blank_local) { half_a_local<<<1, 32>>>(blank(32), 8, kBug ? 8 : 7); }

__global__ void fresh_block(int* out, int written) {
  int* p = static_cast<int*>(malloc(2 * sizeof(int)));
  p[written] = 1;
  *out = *static_cast<volatile int*>(p);  // blank_heap
  free(p);
}
PLANT(blank_heap) { fresh_block<<<1, 1>>>(blank(1), kBug); }

struct alignas(16) Padded {
  char tag;
  int number;
  short rest;
};
__global__ void set_members(Padded* items) {
  items[TID].tag = 1;
  items[TID].number = TID;
  items[TID].rest = 2;
}
__global__ void copy_whole(const Padded* in, Padded* out, int* sums) {
  const Padded item = in[TID];
  out[TID] = item;
  sums[TID] = item.tag + item.number + item.rest;
}
CORRECT(padding) {
  Padded* items = blank<Padded>(32);
  set_members<<<1, 32>>>(items);
  copy_whole<<<1, 32>>>(items, blank<Padded>(32), blank(32));
}

template <class T>
T* zeros_but_the_last(size_t count, bool is_left_blank) {
  T* array = blank<T>(count);
  cudaMemset(array, 0, (count - is_left_blank) * sizeof(T));
  return array;
}

template <class T>
__global__ void copy_alone(const T* in, T* out, int count) {
#pragma unroll 4
  for (int i = 0; i < count; ++i) out[i] = in[i];  // unrolled_copy unrolled_bytes
}
PLANT(unrolled_copy) { copy_alone<<<1, 1>>>(zeros_but_the_last<int>(12, kBug), blank(12), 12); }
PLANT(unrolled_bytes) {
  copy_alone<<<1, 1>>>(zeros_but_the_last<char>(12, kBug), blank<char>(12), 12);
}

__global__ void copy_text(const char* in, char* out) {
  out[TID] = in[TID];  // blank_byte
}
PLANT(blank_byte) { copy_text<<<1, 24>>>(zeros_but_the_last<char>(24, kBug), blank<char>(24)); }

__global__ void copy_by_bytes(const Padded* in, Padded* out, size_t bytes) {
  memcpy(out, in, sizeof(Padded));
  memcpy(out + 1, in, bytes);
}
CORRECT(padding_in_memcpy) {
  Padded* items = blank<Padded>(2);
  set_members<<<1, 2>>>(items);
  copy_by_bytes<<<1, 1>>>(items, blank<Padded>(3), 2 * sizeof(Padded));
}

struct Gapped {
  int count;
  double weight;
};
__global__ void set_gapped(Gapped* items) {
  items[TID].count = TID;
  items[TID].weight = 1;
}
CORRECT(padding_of_a_word) {
  Gapped* items = blank<Gapped>(8);
  set_gapped<<<1, 8>>>(items);
  copy_alone<<<1, 1>>>(items, blank<Gapped>(8), 8);
}

__global__ void stage_gapped(const int* words, double* out) {
  __shared__ Gapped staged[8];
  staged[TID] = reinterpret_cast<const Gapped*>(words)[TID];
  __syncthreads();
  out[TID] = staged[7 - TID].count * staged[7 - TID].weight;
}
CORRECT(padding_behind_a_cast) {
  Gapped* items = blank<Gapped>(8);
  set_gapped<<<1, 8>>>(items);
  stage_gapped<<<1, 8>>>(reinterpret_cast<int*>(items), blank<double>(8));
}

struct Interval {
  int first;
  int last;
};
__global__ void lengths(const Interval* spans, int* out) {
  const Interval span = spans[TID];  // blank_member
  out[TID] = span.last - span.first;
}
PLANT(blank_member) {
  lengths<<<1, 8>>>(reinterpret_cast<Interval*>(zeros_but_the_last<int>(16, kBug)), blank(8));
}

__global__ void spill(int* out, int written) {
  int squares[8];
  for (int i = 0; i < written; ++i) squares[i] = i * i;
#pragma unroll
  for (int i = 0; i < 8; ++i) out[i] = squares[i];  // copied_local
}
PLANT(copied_local) { spill<<<1, 1>>>(blank(8), kBug ? 7 : 8); }

__global__ void classify(int* out, int written) {
  __shared__ int tile[32];
  if (TID < written) tile[TID] = TID;
  __syncthreads();
  out[TID] = tile[31 - TID] == 7 ? 10 : 20;  // only_compared
}
PLANT(only_compared) { classify<<<1, 32>>>(blank(32), kBug ? 31 : 32); }

__global__ void reserve_together(int* next, int* out) {
  const auto group = cooperative_groups::coalesced_threads();
  int first;
  if (group.thread_rank() == 0) first = atomicAdd(next, group.size());
  out[group.shfl(first, 0) + group.thread_rank()] = TID;
}
CORRECT(value_of_one_lane) { reserve_together<<<1, 64>>>(zeros(1), blank(64)); }

struct Ascending {
  __device__ bool operator()(int a, int b) const { return a < b; }
};
__global__ void sort_in_block(int* out) {
  using Sort = cub::BlockMergeSort<int, 32, 2>;
  __shared__ Sort::TempStorage room;
  int keys[2] = {TID * 7 % 32, TID * 5 % 32};
  Sort(room).Sort(keys, Ascending());
  out[TID] = keys[0] + keys[1];
}
CORRECT(merge_sort) { sort_in_block<<<1, 32>>>(blank(32)); }
