// Part of bugs.cu.
#pragma once

__global__ void fill(int* a, int n) {
  if (GID <= n) a[GID] = GID;  // global_end global_neighbour managed_end pool_end
}
PLANT(global_end) { fill<<<4, 32>>>(zeros(100), kBug ? 100 : 99); }
PLANT(global_neighbour) {
  int* a = zeros(256);
  zeros(256);
  fill<<<3, 128>>>(a, kBug ? 256 : 255);
}
PLANT(managed_end) {
  int* a = nullptr;
  cudaMallocManaged(&a, 40 * sizeof(int));
  arrays.push_back(a);
  fill<<<1, 64>>>(a, kBug ? 40 : 39);
}
// The second allocation takes the first's block.
PLANT(pool_end) {
  int* a = nullptr;
  cudaMallocAsync(&a, 64 * sizeof(int), nullptr);
  fill<<<1, 64>>>(a, 63);
  cudaFreeAsync(a, nullptr);
  cudaMallocAsync(&a, 48 * sizeof(int), nullptr);
  fill<<<1, 64>>>(a, kBug ? 48 : 47);
  cudaFreeAsync(a, nullptr);
}

__global__ void last_byte(const char* text, int at, int* out) {
  *out = text[at];  // one_byte registered_end
}
PLANT(one_byte) { last_byte<<<1, 1>>>(zeros<char>(13), kBug ? 13 : 12, zeros(1)); }
PLANT(registered_end) {
  static char text[100];
  cudaHostRegister(text, 50, cudaHostRegisterMapped);
  last_byte<<<1, 1>>>(text, kBug ? 50 : 49, zeros(1));
  cudaHostUnregister(text);
}

__global__ void read_vector(const float4* a, float* out) {
  const float4 v = a[TID];  // vector_straddles
  out[TID] = v.x + v.y + v.z + v.w;
}
PLANT(vector_straddles) {
  read_vector<<<1, 4>>>(reinterpret_cast<float4*>(zeros<float>(kBug ? 15 : 16)), zeros<float>(4));
}

__global__ void shift(const int* b, int* out, int by) {
  out[TID] = b[TID - by];  // negative_index
}
PLANT(negative_index) {
  zeros(64);
  const int* b = zeros(64);
  shift<<<1, 64>>>(b, zeros(64), kBug);
}

__global__ void poke(char* p, int at) {
  p[at] = 1;  // byte_before past_from_middle before_from_middle
}
void poke_second_of_three(int from, int at) {
  zeros<char>(256);
  char* p = zeros<char>(256);
  zeros<char>(256);
  poke<<<1, 1>>>(p + from, at);
}
PLANT(byte_before) { poke_second_of_three(0, kBug ? -1 : 0); }
PLANT(past_from_middle) { poke_second_of_three(128, kBug ? 128 : 127); }
PLANT(before_from_middle) { poke_second_of_three(128, kBug ? -129 : -128); }

struct Ends {
  int* from;
  int* to;
};
__global__ void copy_one(Ends ends, int at) {
  ends.to[at] = *ends.from;  // into_other_argument
}
PLANT(into_other_argument) { copy_one<<<1, 1>>>({zeros(64), zeros(64)}, -kBug); }

__global__ void drain(const int* begin, const int* end, int* sum) {
  while (end != begin) *sum += *--end;
}
__global__ void last_of(Ends range, int* out) {
  if (range.to - range.from > 1) *out = range.to[-1];
}
CORRECT(ranges) {
  int* a = zeros(64);
  int* out = zeros(64);
  drain<<<1, 1>>>(a, a + 64, out);
  last_of<<<1, 1>>>({a, a + 64}, out);
}

// The end of one array is the start of the next, and the other pointer counts from 1.
__global__ void backwards(const int* end, int* from_one) { from_one[TID + 1] = end[-1 - TID]; }
CORRECT(pointers_outside) {
  const int* a = zeros(64);
  int* b = zeros(64);
  backwards<<<1, 64>>>(a + 64, b - 1);
}

__global__ void either(int* a, int* b, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    b[TID] = a[TID] + 1;
    int* const other = a;
    a = b;
    b = other;
  }
}
CORRECT(swapped_pointers) { either<<<1, 64>>>(zeros(64), zeros(64), 5); }

struct Views {
  int count;
  int* first;
  int* second;
};
__global__ void through_structure(Views views) {
  views.first[TID + views.count] = 1;  // pointer_in_structure
}
PLANT(pointer_in_structure) { through_structure<<<1, 64>>>({kBug, zeros(64), zeros(64)}); }

struct Span {
  __device__ __noinline__ int& operator[](int at) const { return data[at]; }

  int* data;
};
__global__ void through_span(Span span, int by) {
  span[TID + by] = 1;  // returned_reference
}
PLANT(returned_reference) {
  int* a = zeros(64);
  zeros(64);
  through_span<<<1, 64>>>({a}, kBug);
}

__global__ void through_table(int** rows, int by) {
  rows[blockIdx.x][TID + by] = 1;  // pointer_in_memory
}
PLANT(pointer_in_memory) {
  int* rows[] = {zeros(64), zeros(64)};
  int** table = blank<int*>(2);
  cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice);
  through_table<<<1, 64>>>(table, kBug);
}

__device__ void count(int* bins, int bin) {
  atomicAdd(&bins[bin], 1);  // in_toolkit_header
}
__global__ void tally(int* bins, int by) { count(bins, TID + by); }
PLANT(in_toolkit_header) {
  int* bins = zeros(64);
  zeros(64);
  tally<<<1, 64>>>(bins, kBug);
}

__global__ void store_at(int* p) {
  *p = 1;  // null_pointer misaligned after_free after_async_free
}
PLANT(null_pointer) { store_at<<<1, 1>>>(kBug ? nullptr : zeros(1)); }
PLANT(misaligned) { store_at<<<1, 1>>>(reinterpret_cast<int*>(zeros<char>(16) + (kBug ? 2 : 4))); }
PLANT(after_free) {
  int* a = nullptr;
  zeros(1);
  cudaMalloc(&a, sizeof(int));
  if (kBug) cudaFree(a);
  store_at<<<1, 1>>>(a);
  if (!kBug) cudaFree(a);
}
PLANT(after_async_free) {
  int* a = nullptr;
  cudaMallocAsync(&a, sizeof(int), nullptr);
  if (kBug) cudaFreeAsync(a, nullptr);
  store_at<<<1, 1>>>(a);
  if (!kBug) cudaFreeAsync(a, nullptr);
}

__device__ int first_variable[32], second_variable[32];
__constant__ int weights[8], more_weights[8];
__global__ void variables(int* out, int by, int last) {
  first_variable[TID + by] = TID;  // device_variable
  out[TID] = weights[last];        // constant_variable
  out[TID] += second_variable[TID] + more_weights[0];
}
PLANT(device_variable) { variables<<<1, 32>>>(zeros(32), kBug, 7); }
PLANT(constant_variable) { variables<<<1, 32>>>(zeros(32), 0, kBug ? 8 : 7); }

__device__ __noinline__ void put(int* array, int at) {
  array[at] = at;  // shared_through_call
}
__global__ void two_tiles(int* out, int by, int by_in_call) {
  __shared__ int a[32], b[32], c[32];
  a[TID] = b[TID] = c[TID] = 0;
  __syncthreads();
  b[TID + by] = TID;  // shared_neighbour shared_negative
  __syncthreads();
  put(a, TID + by_in_call);
  __syncthreads();
  out[TID] = a[31 - TID] + b[31 - TID] + c[31 - TID];
}
PLANT(shared_neighbour) { two_tiles<<<1, 32>>>(zeros(32), kBug, 0); }
PLANT(shared_negative) { two_tiles<<<1, 32>>>(zeros(32), -kBug, 0); }
PLANT(shared_through_call) { two_tiles<<<1, 32>>>(zeros(32), 0, kBug); }

__global__ void dynamic_tile() {
  extern __shared__ char bytes[];
  bytes[TID] = 1;  // dynamic_shared
}
PLANT(dynamic_shared) { dynamic_tile<<<1, 32, kBug ? 31 : 32>>>(); }

__global__ void two_locals(int* out, int n, int at) {
  int a[8], b[8];
  for (int i = 0; i < n; ++i) a[i] = b[i] = i;
  a[at] = 5;          // local_neighbour
  b[n - 1 - at] = 6;  // local_neighbour
  *out = a[*out] + b[*out];
}
PLANT(local_neighbour) { two_locals<<<1, 1>>>(zeros(1), 8, kBug ? 8 : 7); }

__global__ void one_local(int* out, int n, int at) {
  int a[8];
  for (int i = 0; i < n; ++i) a[i] = i;
  a[at] = 5;  // local_negative
  *out = a[*out];
}
PLANT(local_negative) { one_local<<<1, 1>>>(zeros(1), 8, -kBug); }

__global__ void use_heap(int* out, int at, bool frees_early, int frees, int freed_offset) {
  int* p = static_cast<int*>(malloc(3 * sizeof(int)));
  p[at] = TID;  // heap_end
  if (frees_early) free(p);
  out[TID] = *static_cast<volatile int*>(&p[2]);           // heap_after_free
  for (int i = 0; i < frees; ++i) free(p + freed_offset);  // double_free invalid_free
}
PLANT(heap_end) { use_heap<<<1, 64>>>(zeros(64), kBug ? 3 : 2, false, 1, 0); }
PLANT(heap_after_free) { use_heap<<<1, 1>>>(zeros(1), 2, kBug, !kBug, 0); }
PLANT(double_free) { use_heap<<<1, 1>>>(zeros(1), 2, false, 1 + kBug, 0); }
PLANT(invalid_free) { use_heap<<<1, 1>>>(zeros(1), 2, false, 1, kBug); }

PLANT(leak) {
  int* a = nullptr;
  cudaMalloc(&a, 1234);
  use_heap<<<1, 2>>>(zeros(2), 2, false, !kBug, 0);
  if (!kBug) cudaFree(a);
}
