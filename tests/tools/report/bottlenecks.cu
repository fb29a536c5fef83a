// Five kernels, each built around one bottleneck. A comment marks the line that causes it.
// Usage: bottlenecks NAME
#include <cstdio>
#include <string>

constexpr int kBlocks = 160;
constexpr int kThreads = 256;
constexpr int kWords = 5 << 18;

// Reads each word once, 16 bytes to a lane.
__global__ void stream(const float4* in, float* out, int count) {
  const int first = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int i = first; i < count; i += gridDim.x * blockDim.x) {
    const float4 v = in[i];  // Causes DRAM bandwidth.
    sum += v.x + v.y + v.z + v.w;
  }
  if (sum != 0) out[first] = sum;
}

// Each thread sums a row, so the lanes of a warp are a row apart.
__global__ void row_sums(const float* in, float* out, int width) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int column = 0; column < width; column += 8) {
    sum += in[row * width + column];  // Causes Uncoalesced access.
  }
  out[row] = sum;
}

// A column of a tile that is 32 words wide lies in one bank.
__global__ void tile_columns(float* out, int rounds) {
  __shared__ float tile[32][32];
  const int lane = threadIdx.x % 32;
  for (int row = threadIdx.x / 32; row < 32; row += blockDim.x / 32) tile[row][lane] = row;
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < rounds; ++i) {
    sum += tile[lane][i % 32];  // Causes Bank conflicts.
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// One lane in eight has work to do.
__global__ void few_lanes(float* out, int rounds) {
  float x = threadIdx.x;
  float y = blockIdx.x;
  if (threadIdx.x % 8 == 0) {  // Causes Divergence.
    for (int i = 0; i < rounds; ++i) {
      x = x * 0.5f + y;
      y = y * 0.25f + x;
    }
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = x + y;
}

// Its launch asks for so much shared memory that an SM holds two small blocks.
__global__ void big_tiles(const int* next, int* out, int steps) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 0; i < steps; ++i) {
    at += next[at] + 64;  // Causes Low occupancy: shared memory.
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = at;
}

int main(int argc, char** argv) {
  const std::string name = argc == 2 ? argv[1] : "";
  // New memory is zero, and is in no cache.
  float* in = nullptr;
  float* out = nullptr;
  cudaMalloc(&in, kWords * sizeof(float));
  cudaMalloc(&out, kWords * sizeof(float));
  if (name == "stream") {
    stream<<<4 * kBlocks, kThreads>>>(reinterpret_cast<float4*>(in), out, kWords / 4);
  } else if (name == "row_sums") {
    row_sums<<<kBlocks, 64>>>(in, out, 32);
  } else if (name == "tile_columns") {
    tile_columns<<<kBlocks, kThreads>>>(out, 16);
  } else if (name == "few_lanes") {
    few_lanes<<<kBlocks, kThreads>>>(out, 150);
  } else if (name == "big_tiles") {
    big_tiles<<<3 * kBlocks, 64, 40 << 10>>>(reinterpret_cast<int*>(in),
                                             reinterpret_cast<int*>(out), 8);
  } else {
    std::fprintf(stderr, "no kernel is called '%s'\n", name.c_str());
    return 2;
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
