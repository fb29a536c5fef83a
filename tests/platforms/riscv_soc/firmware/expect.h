/* What firmware that checks itself needs. */
#ifndef HEDDLE_EXPECT_H
#define HEDDLE_EXPECT_H

#include <inttypes.h>
#include <stdio.h>

#include "board.h"

#define AT(type, address) (*(volatile __typeof__(type)*)(address))
#define CSR(name)                                              \
  ({                                                           \
    uint64_t held;                                             \
    __asm__ volatile("csrr %0, " name : "=r"(held)::"memory"); \
    held;                                                      \
  })
#define CHANGE_CSR(how, name, value) \
  __asm__ volatile(how " " name ", %0" ::"r"((uint64_t)(value)) : "memory")

/* Defines a function of two integers, in a0 and a1, whose result is in a0. */
#define ROUTINE(name, code)                \
  uint64_t name(uint64_t a0, uint64_t a1); \
  __asm__(".pushsection .text; .balign 4; " #name ": " code "; ret; .popsection")

#define EXPECT_EQ(found, wanted) expect((uint64_t)(found), (uint64_t)(wanted), #found, __LINE__)
#define EXPECT(claim) EXPECT_EQ(claim, true)

static unsigned checks, failures;

static void expect(uint64_t found, uint64_t wanted, const char* what, int line) {
  ++checks;
  if (found == wanted) return;
  ++failures;
  printf("line %d: %s is %#" PRIx64 ", not %#" PRIx64 "\n", line, what, found, wanted);
}

static int verdict(void) {
  printf("%s: %u checks\n", failures == 0 ? "PASS" : "FAIL", checks);
  return failures != 0;
}

struct trap {
  uint64_t cause, pc, value;
};
static volatile struct trap last_trap;

/* An exception handler that notes the trap, and goes on after the instruction. */
static inline uintptr_t skip(uintptr_t cause, uintptr_t pc, uintptr_t value) {
  last_trap = (struct trap){cause, pc, value};
  return pc + (AT(uint16_t, pc) % 4 == 3 ? 4 : 2);
}

#define EXPECT_TRAP(action, wanted_cause, wanted_value) \
  do {                                                  \
    last_trap.cause = UINT64_MAX;                       \
    (void)(action);                                     \
    EXPECT_EQ(last_trap.cause, wanted_cause);           \
    EXPECT_EQ(last_trap.value, wanted_value);           \
  } while (0)

/* Values of mcause. */
enum {
  FETCH_FAULT = 1,
  ILLEGAL = 2,
  BREAKPOINT = 3,
  MISALIGNED_LOAD = 4,
  LOAD_FAULT = 5,
  MISALIGNED_STORE = 6,
  STORE_FAULT = 7,
  ENVIRONMENT_CALL = 11
};

#endif /* HEDDLE_EXPECT_H */
