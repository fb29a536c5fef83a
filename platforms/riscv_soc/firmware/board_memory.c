/* picolibc's memset and memcpy move a byte at a time, and its malloc clears all that it hands out,
 * which makes large buffers slow. These move words. `volatile` keeps the compiler from turning
 * their loops back into calls. */
#include <stdint.h>
#include <string.h>

typedef volatile uint64_t __attribute__((may_alias)) word;

__attribute__((weak)) void* memset(void* destination, int value, size_t bytes) {
  const uint64_t pattern = (uint8_t)value * UINT64_C(0x0101010101010101);
  volatile uint8_t* to = destination;
  for (; bytes > 0 && (uintptr_t)to % 8 != 0; --bytes) *to++ = (uint8_t)value;
  for (; bytes >= 8; bytes -= 8, to += 8) *(word*)to = pattern;
  for (; bytes > 0; --bytes) *to++ = (uint8_t)value;
  return destination;
}

__attribute__((weak)) void* memcpy(void* destination, const void* source, size_t bytes) {
  volatile uint8_t* to = destination;
  const volatile uint8_t* from = source;
  if (((uintptr_t)to | (uintptr_t)from) % 8 == 0) {
    for (; bytes >= 8; bytes -= 8, to += 8, from += 8) *(word*)to = *(const word*)from;
  }
  for (; bytes > 0; --bytes) *to++ = *from++;
  return destination;
}
