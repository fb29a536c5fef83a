// Uses structures, local arrays, recursion, a switch and floating point, on a GPU or a host.
#pragma once

#ifdef __CUDACC__
#define COMPILED_FUNCTION __device__ inline
#elif defined(__CUDA__)
#define COMPILED_FUNCTION __attribute__((device)) inline
#else
#define COMPILED_FUNCTION inline
#endif

namespace compiled {

struct Record {
  signed char tag;
  unsigned short count;
  double weight;
};

COMPILED_FUNCTION __attribute__((noinline)) Record update(Record record, unsigned step) {
  switch (step % 7) {
    case 0:
      record.tag = static_cast<signed char>(-record.tag);
      break;
    case 1:
      record.count = static_cast<unsigned short>(record.count * 31 + 7);
      break;
    case 2:
      record.weight /= 3;
      break;
    case 4:
      record.weight = static_cast<float>(record.weight) / 7;
      break;
    case 5:
      record.count >>= 1;
      break;
    default:
      record.weight += record.tag;
  }
  return record;
}

COMPILED_FUNCTION unsigned choose(unsigned n, unsigned k) {
  return k == 0 || k >= n ? 1 : choose(n - 1, k - 1) + choose(n - 1, k);
}

COMPILED_FUNCTION unsigned mixture(unsigned id) {
  unsigned long long history[9];
  Record record = {static_cast<signed char>(id - 40), static_cast<unsigned short>(id), 1e6};
  for (unsigned i = 0; i < 9; ++i) {
    record = update(record, id + i * i);
    history[i] = record.count +
                 (static_cast<unsigned long long>(static_cast<long long>(record.weight)) << 20);
  }
  return static_cast<unsigned>(history[id % 9] % 1000003) + choose(id % 7, id % 4);
}

}  // namespace compiled
