/* The C library as the board support completes it. It ends with a failed assertion. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"

#define BYTES 48u

/* The compiler cannot replace calls through these with code of its own. */
static void* (*volatile const fill)(void*, int, size_t) = memset;
static void* (*volatile const copy)(void*, const void*, size_t) = memcpy;

static void fill_and_copy(unsigned to, unsigned from, unsigned bytes) {
  _Alignas(8) uint8_t source[BYTES], filled[BYTES], copied[BYTES];
  for (unsigned i = 0; i < BYTES; ++i) source[i] = filled[i] = copied[i] = (uint8_t)i;
  for (unsigned i = 0; i < BYTES; ++i) source[i] += 100;
  EXPECT_EQ(fill(filled + to, -2, bytes), filled + to);
  EXPECT_EQ(copy(copied + to, source + from, bytes), copied + to);
  for (unsigned i = 0; i < BYTES; ++i) {
    const bool inside = i - to < bytes;
    EXPECT_EQ(filled[i], inside ? 0xFE : i);
    EXPECT_EQ(copied[i], inside ? 100 + from + i - to : i);
  }
}

int main(void) {
  for (unsigned to = 0; to <= 8; ++to) {
    for (unsigned bytes = 0; bytes < 26; ++bytes) {
      fill_and_copy(to, 0, bytes);
      fill_and_copy(to, 3, bytes);
    }
  }
  EXPECT_EQ(malloc(BOARD_RAM_BYTES), NULL);
  EXPECT_EQ(getchar(), EOF);
  verdict();
  assert(checks == 0);
  return 0;
}
