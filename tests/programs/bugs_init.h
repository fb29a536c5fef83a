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
