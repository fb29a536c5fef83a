// Kernels to be looked into. They need no CUDA headers. Tests find lines by the words after '@'.
#ifdef __clang__
#include <__clang_cuda_builtin_vars.h>
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#endif
#define INLINED __device__ inline __attribute__((always_inline))
#define CALLED __device__ __attribute__((noinline))

namespace geo {

struct Point {
  int x, y;
};
enum Colour { kRed, kGreen = 5, kBlue = -2 };
enum class Mode : unsigned char { kOff, kOn };
__device__ int counter = 7;

template <class T>
CALLED T twice(T v) {
  return v + v;  // @twice
}

}  // namespace geo

struct Base {
  short id;
};

struct Shape : Base {
  CALLED int area(int k) const {
    return corner.x * corner.y * k + id;  // @area
  }

  geo::Point corner;
  unsigned low : 3;
  int mid : 7;
  unsigned long long big : 40;
  union {
    float f;
    unsigned u;
  };
};

// Its padding may hold a derived class's members.
struct Padded {
  INLINED Padded() {}
  int whole = 1;
  char part = 2;
};

struct Filled : Padded {
  char rest = 3;
};

template <class T, int N>
struct Row {
  T cells[N];
};

typedef unsigned word;
__constant__ float weights[4] = {1, 2.5F, 0.1F, -4};
__device__ geo::Point origin = {1, 2};

INLINED int inner(int v, int* out) {
  const int w = v * 3;
  out[100] = w;  // @inner
  return w;
}

INLINED int outer(int u, int* out) {
  const int t = inner(u, out) + 1;  // @outer
  return t;
}

int on_host() {
  return 1;  // @host
}

CALLED geo::Point shift(int x, int& total, char c, double d) {
  static int calls = 40;
  total += c + ++calls;  // @shift
  return {x + static_cast<int>(d), total};
}

CALLED int factorial(int n) {
  if (n < 2) return 1;          // @bottom
  return n * factorial(n - 1);  // @recursion
}

extern "C" __global__ void data(int* out, int n) {
  __shared__ int tile[2][3];
  extern __shared__ int dynamic[];
  const int me = threadIdx.y * blockDim.x + threadIdx.x;
  if (me < 6) tile[me / 3][me % 3] = 10 + me;
  if (me < 3) dynamic[me] = -me;
  __syncthreads();
  char letter = 'a' + threadIdx.x;
  short negative = -me;
  char text[8] = "ab\n";
  int grid[2][2] = {{1, 2}, {3, n}};
  volatile word flags = 5;
  geo::Colour colour = geo::kBlue;
  geo::Mode mode = geo::Mode::kOn;
  Row<double, 2> row = {{0.5, 1e100}};
  Filled filled;
  Shape shape;
  shape.id = 2;
  shape.corner = {3, 4};
  shape.low = 5;
  shape.mid = -3;
  shape.big = 1ULL << 35;
  shape.f = 1;
  Shape* pointer = &shape;
  int (*function)(int) = factorial;
  int total = 100;
  out[me] = negative + n;                                  // @data
  geo::Point moved = shift(me, total, letter, 2.5);        // @call_shift
  total = pointer->area(2) + function(3) + geo::twice(n);  // @calls
  out[200] = total + moved.x + text[n] + grid[1][n & 1] + flags + colour + static_cast<int>(mode) +
             row.cells[n & 1] + weights[n & 3] + origin.x + geo::counter + tile[1][n & 1];
}

extern "C" __global__ void flow(int* out, int n) {        // @heading
  const int me = threadIdx.y * blockDim.x + threadIdx.x;  // @first
  int sum = 0;
  // @comment
  for (int i = 0; i < n; ++i) {  // @for
    sum += out[300 + i];         // @body
  }
  int odd = 0;
  for (int i = 0; i < n; ++i) {
    if (out[400 + i] % 2 != 0) odd += i;  // @if
  }
  int left = n;
  int scaled = 1;
  do {
    sum += left;  // @do
    if (left % 2 != 0) continue;
    scaled *= 3;         // @even
  } while (--left > 0);  // @while
  int* target = out;
  if (n > 100) {
    target = out + 500;
  } else {
    target += 600;  // @else
  }
  {
    int sum = n + 1;
    target[me] = sum;  // @hidden
  }
  out[me] = outer(sum, out) + odd + scaled;  // @inlining
}
