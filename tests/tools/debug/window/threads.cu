// What the window's tests and its benchmark debug. They find lines by the words after "at:".
#include <cstdio>
#include <string>

constexpr int kWarp = 32;

struct Particle {
  float position[3];
  int charge;
};

__device__ volatile int arrived;
__device__ volatile int released;

__device__ __noinline__ int weigh(const Particle& particle, int scale) {
  int weight = particle.charge * scale;  // at: weigh
  return weight;
}

// On one SM, which has shared memory for two blocks, it stops with threads of every status.
__global__ void tour(const Particle* particles, const char* label, int* out) {  // at: tour
  __shared__ int tile[10000];
  const int id = threadIdx.y * kWarp + threadIdx.x;
  if (blockIdx.x == 0 && blockIdx.y == 0) return;
  tile[id] = 100 * blockIdx.x + id;
  Particle own = particles[threadIdx.y];
  atomicAdd(const_cast<int*>(&arrived), 1);
  if (blockIdx.x == 2 && id < kWarp) {
    while (!released) continue;  // at: waiting
  }
  if (blockIdx.x == 1 && blockIdx.y == 0 && id < kWarp) {
    for (int polls = 0; polls < 500;) polls += arrived == 2 * 3 * kWarp;
    __syncwarp();
    if (id < 8) {
      tile[id] = weigh(own, 2);  // at: call
      released = 1;              // at: release
    }
  }
  __syncthreads();                      // at: barrier
  atomicAdd(out, tile[id] + label[0]);  // <img src=x onerror="alert(1)"> is only a comment.
}

__global__ void race(int* winner) {
  const int warp = threadIdx.x / kWarp;  // at: race
  *winner = warp;
}

__global__ void spin(int) {
  atomicAdd(const_cast<int*>(&arrived), 1);
  while (!released) continue;  // at: spin
}

__global__ void release() {
  while (arrived == 0) continue;
  released = 1;  // at: second kernel
}

// The first `waiters` blocks stay on the GPU until they have all come.
__global__ void crowd(int waiters, int* out) {
  if (threadIdx.x == 0) atomicAdd(const_cast<int*>(&arrived), 1);
  while (threadIdx.x == 0 && arrived < waiters) continue;
  __syncthreads();
  *out = 1;  // at: crowd
}

int main(int count, char** words) {
  const std::string name = count > 1 ? words[1] : "";
  struct Data {
    Particle particles[3];
    char label[16];
    int out;
  } * data;
  cudaMallocManaged(&data, sizeof *data);
  *data = {{{{1, 2, 3}, 7}, {{4, 5, 6}, 8}, {{7, 8, 9}, 9}}, "<b>bold</b>", 0};  // at: host
  if (name == "tour") {
    tour<<<dim3(3, 2), dim3(kWarp, 3)>>>(data->particles, data->label, &data->out);
  } else if (name == "race") {
    race<<<1, 2 * kWarp>>>(&data->out);
  } else if (name == "spin") {
    spin<<<1, kWarp>>>(0);
  } else if (name == "two") {
    cudaStream_t streams[2];
    for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    spin<<<1, 2 * kWarp, 0, streams[0]>>>(0);
    release<<<1, kWarp, 0, streams[1]>>>();
  } else if (name == "crowd") {  // crowd BLOCKS WAITERS
    crowd<<<std::stoi(words[2]), 256>>>(std::stoi(words[3]), &data->out);
  }
  const cudaError_t status = cudaDeviceSynchronize();
  std::printf("out = %d\n", data->out);
  return status;
}
