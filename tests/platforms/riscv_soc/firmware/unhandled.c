/* Prints the address of an instruction that traps, and runs it with no exception handler. */
#include "expect.h"

ROUTINE(store, "sw a1, 0(a0)");

int main(void) {
  printf("%#" PRIxPTR, (uintptr_t)store);
  store(0x1234, 0);
  EXPECT(!"reached");
  return verdict();
}
