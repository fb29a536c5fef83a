// A library that debuggee.cu opens. Its kernel has a name that methods inside Heddle have too.
__global__ void add(int* out) {
  int lane = threadIdx.x;
  out[lane] += lane;  // @add
}

extern "C" void launch(int* out) { add<<<1, 32>>>(out); }
