// Part of bugs.cu.
#pragma once

template <bool kBug>
__global__ void reverse(int* out) {
  __shared__ int tile[64];
  tile[TID] = TID;  // missing_barrier
  if (!kBug) __syncthreads();
  out[TID] = tile[63 - TID];  // missing_barrier
}
PLANT(missing_barrier) { reverse<kBug><<<1, 64>>>(blank(64)); }

template <bool kBug>
__global__ void reuse_tile(int* out) {
  __shared__ int tile[64];
  tile[TID] = TID;
  __syncthreads();
  out[TID] = tile[TID % 32];  // write_after_read
  if (!kBug) __syncthreads();
  if (TID < 32) tile[TID] = out[64];  // write_after_read
  __syncthreads();
  out[TID] += tile[TID];
}
PLANT(write_after_read) { reuse_tile<kBug><<<1, 64>>>(zeros(65)); }

template <bool kBug>
__global__ void rotate(int* out) {
  __shared__ int tile[32];
  tile[TID] = TID;  // within_a_warp
  __syncwarp(kBug ? 0xFFFFU << (TID & 16) : kAll);
  out[TID] = tile[(TID + 1) % 32];  // within_a_warp
}
PLANT(within_a_warp) { rotate<kBug><<<1, 32>>>(blank(32)); }

template <bool kBug>
__global__ void volatile_tile(int* out) {
  __shared__ volatile int tile[64];
  tile[TID] = TID;  // volatile_data
  if (!kBug) __syncthreads();
  out[TID] = tile[63 - TID];  // volatile_data
}
PLANT(volatile_data) { volatile_tile<kBug><<<1, 64>>>(blank(64)); }

__global__ void old_reduction(int* out) {
  __shared__ int sums[64];
  sums[TID] = TID;
  __syncthreads();
  volatile int* const lockstep = sums;
  if (TID < 32) {
    for (int half = 32; half > 0; half /= 2) lockstep[TID] += lockstep[TID + half];
  }
  if (TID == 0) *out = sums[0];
}
CORRECT(volatile_reduction) { old_reduction<<<1, 64>>>(blank(1)); }

template <bool kBug>
__global__ void clear_and_count(int* out) {
  __shared__ int total;
  if (TID == 0) total = 0;  // plain_and_atomic
  if (!kBug) __syncthreads();
  atomicAdd(&total, 1);  // plain_and_atomic
  __syncthreads();
  out[TID] = total;
}
PLANT(plain_and_atomic) { clear_and_count<kBug><<<1, 64>>>(blank(64)); }

template <bool kBug>
__global__ void increment(int* total) {
  if (kBug) *total += 1;  // lost_update
  if (!kBug) atomicAdd(total, 1);
}
PLANT(lost_update) { increment<kBug><<<2, 1>>>(zeros(1)); }

__global__ void multiply(int* product) {
  for (int seen = *product, guess = ~seen; guess != seen;) {
    guess = seen;
    seen = atomicCAS(product, guess, guess * 3 + 1);
  }
}
CORRECT(compare_and_swap_loop) { multiply<<<2, 40>>>(zeros(1)); }

template <bool kBug>
__global__ void increment_in_block(int* total) {
  atomicAdd_block(&total[kBug ? 0 : blockIdx.x], 1);  // narrow_atomic
}
PLANT(narrow_atomic) { increment_in_block<kBug><<<2, 32>>>(zeros(2)); }

__global__ void mark(int* flag, int step) {
  *flag = 1 + GID * step;  // different_values
}
PLANT(different_values) { mark<<<4, 64>>>(zeros(1), kBug); }

__global__ void set_bytes(char* bytes, int overlap) {
  bytes[TID] = 1;                          // one_shared_byte
  if (TID == 40) bytes[64 - overlap] = 2;  // one_shared_byte
}
PLANT(one_shared_byte) { set_bytes<<<1, 64>>>(zeros<char>(65), kBug ? 63 : 0); }

__global__ void smooth(const int* in, int* out) {
  const int next = in[GID + 32];  // in_place
  __syncthreads();
  out[GID] = next + 1;  // in_place
}
PLANT(in_place) {
  int* a = zeros(96);
  smooth<<<2, 32>>>(a, kBug ? a : blank(64));
}

template <int kFence>
__global__ void pass_message(int* data, volatile int* flag, int* out) {
  if (blockIdx.x == 0) {
    *data = 42;  // missing_fence narrow_fence
    if (kFence == 1) __threadfence_block();
    if (kFence == 2) __threadfence();
    *flag = 1;
  } else {
    while (*flag == 0) continue;
    __threadfence();
    *out = *data;  // missing_fence narrow_fence
  }
}
PLANT(missing_fence) { pass_message<kBug ? 0 : 2><<<2, 1>>>(zeros(1), zeros(1), blank(1)); }
PLANT(narrow_fence) { pass_message<kBug ? 1 : 2><<<2, 1>>>(zeros(1), zeros(1), blank(1)); }

__global__ void locked(int* lock, int* total, int locks) {
  int* const mine = &lock[blockIdx.x % locks];
  while (atomicCAS(mine, 0, 1) != 0) continue;
  __threadfence();
  *total += 1;  // two_locks
  __threadfence();
  atomicExch(mine, 0);
}
PLANT(two_locks) { locked<<<3, 34>>>(zeros(2), zeros(1), kBug ? 2 : 1); }

// Every thread fences, and then one counts the block as done.
template <bool kBug>
__global__ void last_block_sums(int* parts, unsigned* done, int* out) {
  __shared__ bool is_last;
  parts[GID] = GID;  // early_count
  __threadfence();
  if (!kBug) __syncthreads();
  if (TID == 0) is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (is_last && TID == 0) *done = 0;
  if (is_last) out[TID] = parts[TID] + parts[TID + 64] + parts[TID + 128];  // early_count
}
PLANT(early_count) { last_block_sums<kBug><<<3, 64>>>(zeros(192), zeros<unsigned>(1), blank(64)); }

// Warps 0 and 1 meet at a barrier of their own, which says nothing of warp 2.
__global__ void named_barrier(int* out, int producer) {
  __shared__ int tile[96];
  tile[TID] = TID;  // outside_the_barrier
  if (TID < 32) asm volatile("bar.arrive 1, 64;" ::: "memory");
  if (TID / 32 != 1) return;
  asm volatile("bar.sync 1, 64;" ::: "memory");
  out[TID] = tile[32 * producer + TID % 32];  // outside_the_barrier
}
PLANT(outside_the_barrier) { named_barrier<<<1, 96>>>(blank(64), kBug ? 2 : 0); }

__device__ __forceinline__ unsigned shared_address(void* p) { return __cvta_generic_to_shared(p); }

template <bool kBug>
__global__ void fetch_ahead(const int* in, int* out) {
  __shared__ int tile[64];
  for (int at = TID; at < 64; at += 32) {
    const unsigned to = shared_address(&tile[at]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(in + at));  // unawaited
    asm volatile("cp.async.commit_group;");
  }
  asm volatile("cp.async.wait_group 1;" ::: "memory");
  __syncthreads();
  out[TID] = tile[kBug ? 63 - TID : 31 - TID];  // unawaited
  asm volatile("cp.async.wait_all;" ::: "memory");
}
PLANT(unawaited) { fetch_ahead<kBug><<<1, 32>>>(zeros(64), blank(32)); }

template <bool kBug>
__global__ void split_barrier(int* out) {
  __shared__ unsigned long long barrier;
  __shared__ int tile[64];
  const unsigned at = shared_address(&barrier);
  if (TID == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(at) : "memory");
  __syncthreads();
  if (!kBug) tile[TID] = TID;
  unsigned long long state;
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(state) : "r"(at) : "memory");
  if (kBug) tile[TID] = TID;  // after_arriving
  for (int is_over = 0; is_over == 0;) {
    asm volatile("{.reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                 : "=r"(is_over)
                 : "r"(at), "l"(state)
                 : "memory");
  }
  out[TID] = tile[63 - TID];  // after_arriving
}
PLANT(after_arriving) { split_barrier<kBug><<<1, 64>>>(blank(64)); }

template <bool kBug>
__global__ void count_and_read(int* total, int* out) {
  atomicAdd(total, 1);  // read_after_atomics
  if (!kBug) __syncthreads();
  if (TID == 63) *out = *total;  // read_after_atomics
}
PLANT(read_after_atomics) { count_and_read<kBug><<<1, 64>>>(zeros(1), blank(1)); }

template <bool kBug>
__global__ void gather_parts(volatile int* parts, unsigned* done, int* out) {
  parts[blockIdx.x] = GID + 1;  // unfenced_volatile
  if (!kBug) __threadfence();
  if (atomicInc(done, 3) == 2) *out = parts[0] + parts[1] + parts[2];  // unfenced_volatile
}
PLANT(unfenced_volatile) { gather_parts<kBug><<<3, 1>>>(zeros(3), zeros<unsigned>(1), blank(1)); }

template <bool kBug>
__global__ void post(volatile int* letter, volatile int* flag, int* out) {
  if (blockIdx.x == 0) {
    *letter = 5;  // volatile_message
    if (!kBug) __threadfence();
    *flag = 1;
  } else {
    while (*flag == 0) continue;
    *out = *letter;  // volatile_message
  }
}
PLANT(volatile_message) { post<kBug><<<2, 1>>>(zeros(1), zeros(1), blank(1)); }

__global__ void poll_for_the_block(volatile int* flag, int* count) {
  __shared__ int seen;
  if (GID == 0) *flag = atomicAdd(count, 1) + 1;
  for (bool is_set = false; !is_set;) {
    if (TID == 0) seen = *flag;
    __syncthreads();
    is_set = seen != 0;
    __syncthreads();
  }
}
CORRECT(one_thread_polls) { poll_for_the_block<<<2, 64>>>(zeros(1), zeros(1)); }

template <bool kBug>
__global__ void keep_larger(int* out) {
  __shared__ volatile int best[64];
  best[TID] = TID * 3;  // volatile_maximum
  if (!kBug) __syncthreads();
  if (TID < 32 && best[TID + 32] > best[TID]) out[TID] = 1;  // volatile_maximum
}
PLANT(volatile_maximum) { keep_larger<kBug><<<1, 64>>>(blank(32)); }

__global__ void sign(volatile int* owner, int step) {
  *owner = 1 + GID * step;  // volatile_values
}
PLANT(volatile_values) { sign<<<3, 1>>>(zeros(1), kBug); }
