// Part of bugs.cu.
#pragma once

__global__ void barrier_in_branch(int* out, int takers) {
  if (TID < takers) __syncthreads();  // some_threads some_warps
  out[TID] = TID;
}
PLANT(some_threads) { barrier_in_branch<<<1, 32>>>(blank(32), kBug ? 16 : 32); }
PLANT(some_warps) { barrier_in_branch<<<1, 64>>>(blank(64), kBug ? 32 : 0); }

__global__ void uneven_loop(int* out, int n) {
  int sum = 0;
#pragma unroll 1
  for (int i = TID; i < n; i += 64) {
    sum += i;
    __syncthreads();  // uneven_rounds
  }
  out[TID] = sum;
}
PLANT(uneven_rounds) { uneven_loop<<<1, 64>>>(blank(64), kBug ? 100 : 128); }

__global__ void guarded_body(int* out, int n) {
  if (TID < n) {
    out[TID] = TID;
    __syncthreads();  // branch_to_the_end
    atomicAdd(&out[64], out[n - 1 - TID]);
  }
}
PLANT(branch_to_the_end) { guarded_body<<<1, 64>>>(zeros(65), kBug ? 40 : 64); }

__global__ void leave_or_skip(int* out, int n, int takers) {
  if (TID >= n) return;
  if (TID < takers) __syncthreads();  // past_and_on
  out[TID] = TID;
}
PLANT(past_and_on) { leave_or_skip<<<1, 32>>>(blank(32), 24, kBug ? 16 : 24); }

__global__ void guard_then_branch(int* out, int n, int takers) {
  if (TID >= n) return;
  out[TID] = TID;
  if (TID < takers) {
    __syncthreads();  // after_a_guard
    atomicAdd(&out[64], out[0]);
  }
  return;
}
PLANT(after_a_guard) { guard_then_branch<<<1, 64>>>(zeros(65), 40, kBug ? 16 : 40); }

#define ONLY_BELOW(n) \
  if (TID >= (n)) return
__global__ void leave_by_macro(int* out, int n) {
  ONLY_BELOW(n);
  __syncthreads();
  out[TID] = TID;
}
__global__ void leave_by_jump(int* out, int n) {
  if (TID >= n) goto done;
  __syncthreads();
  out[TID] = TID;
done:;
}
// The compiler makes one branch of the two conditions.
__global__ void leave_then_choose(int* out, int n, int waits) {
  if (TID >= n) return;
  if (waits != 0) {
    __syncthreads();
    out[TID] = TID;
  }
}
__global__ void leave_between_rounds(int* out, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    __syncthreads();
    if (TID < 8 * round) return;
    out[TID] += round;
  }
}
CORRECT(ways_to_leave) {
  leave_by_macro<<<1, 64>>>(blank(64), 40);
  leave_by_jump<<<1, 64>>>(blank(64), 40);
  leave_then_choose<<<1, 64>>>(blank(64), 40, 1);
  leave_between_rounds<<<1, 64>>>(zeros(64), 7);
}

__global__ void two_barriers(int* out, int split) {
  if (TID < split) {
    out[TID] = 1;
    __syncthreads();  // different_barriers
    atomicAdd(&out[64], 1);
  } else {
    atomicMax(&out[65], TID);
    __syncthreads();  // different_barriers
    out[TID] = 2;
  }
}
PLANT(different_barriers) { two_barriers<<<1, 64>>>(zeros(66), kBug ? 32 : 64); }

__global__ void counted_barrier(int threads) {
  asm volatile("bar.sync 1, %0;" ::"r"(threads));  // barrier_too_large
}
PLANT(barrier_too_large) { counted_barrier<<<1, 64>>>(kBug ? 96 : 64); }

__global__ void return_early(int* out, int* outside, int n) {
  __shared__ int tile[96];
  if (TID >= n) {
    atomicAdd(outside, 1);
    return;
  }
  tile[TID] = TID;
  __syncthreads();
  out[TID] = tile[n - 1 - TID] + __popc(__ballot_sync(kAll, 1));
}
CORRECT(early_return) { return_early<<<1, 96>>>(blank(40), zeros(1), 40); }

__global__ void vote_with(int* out, unsigned low_mask, unsigned high_mask) {
  out[TID] = __ballot_sync(TID < 16 ? low_mask : high_mask, 1);  // own_lane masks_differ
}
PLANT(own_lane) { vote_with<<<1, 32>>>(blank(32), 0xFFFF, kBug ? 0xFFFF : 0xFFFF0000); }
PLANT(masks_differ) { vote_with<<<1, 32>>>(blank(32), 0xFFFF, kBug ? kAll : 0xFFFF0000); }

template <bool kThenWaits>
__global__ void half_a_warp(int* out, unsigned mask) {
  if (TID < 16) __syncwarp(mask);  // lanes_go_past lanes_wait_elsewhere
  if (kThenWaits) __syncthreads();
  out[TID] = TID;
}
PLANT(lanes_go_past) { half_a_warp<false><<<1, 32>>>(blank(32), kBug ? kAll : 0xFFFF); }
PLANT(lanes_wait_elsewhere) { half_a_warp<true><<<1, 32>>>(blank(32), kBug ? kAll : 0xFFFF); }

__global__ void broadcast(int* out, int from) {
  if (TID < 16) out[TID] = __shfl_sync(0xFFFF, TID, from);  // absent_lane
}
PLANT(absent_lane) { broadcast<<<1, 32>>>(blank(16), kBug ? 20 : 15); }

// The upper lanes add values from absent ones, which never reach lane 0.
__global__ void sum_of_half(int* out, int first_step) {
  if (TID >= 16) return;
  int sum = TID;
  for (int step = first_step; step > 0; step /= 2)
    sum += __shfl_down_sync(0xFFFF, sum, step);  // sum_of_absent_lanes
  if (TID == 0) *out = sum;
}
PLANT(sum_of_absent_lanes) { sum_of_half<<<1, 32>>>(blank(1), kBug ? 16 : 8); }
