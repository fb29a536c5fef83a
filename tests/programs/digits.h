// Kernels that show in which order they ran.
#pragma once

// Takes long enough for work that ignores the order to overtake it.
__global__ void slowly_append(int* number, int digit) {
  const int before = *number;
  const long long start = clock64();
  while (clock64() - start < 1000000) {
  }
  *number = before * 10 + digit;
}

__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }
