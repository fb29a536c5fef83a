/* The CPU and one running kernel stir a row of numbers in system RAM, half each. In each round
 * both work at once, and each reads what the other wrote in the round before. */
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"

#define HALF 128u
#define COUNT (2 * HALF)
#define ROUNDS 16u

struct shared {
  uint32_t rows[2][COUNT]; /* A round reads one, and writes the other. */
  _Atomic uint32_t cpu_rounds;
  _Atomic uint32_t gpu_rounds;
};
_Static_assert(offsetof(struct shared, cpu_rounds) == 2048, "the PTX knows this layout");

/* Thread i does the element i of the lower half, as step() below does. */
static const char ptx[] =
    ".version 7.0\n"
    ".target sm_70\n"
    ".address_size 64\n"
    ".entry lower_half(.param .u64 shared, .param .u32 rounds) {\n"
    "  .reg .u32 %i, %round, %rounds, %seen, %row, %own, %far;\n"
    "  .reg .u64 %shared, %element, %from, %to;\n"
    "  .reg .pred %leader, %again;\n"
    "  ld.param.u64 %shared, [shared];\n"
    "  ld.param.u32 %rounds, [rounds];\n"
    "  mov.u32 %i, %tid.x;\n"
    "  setp.eq.u32 %leader, %i, 0;\n"
    "  mad.wide.u32 %element, %i, 4, %shared;\n"
    "  mov.u32 %round, 0;\n"
    "wait_for_cpu:\n"
    "  ld.acquire.sys.u32 %seen, [%shared + 2048];\n"
    "  setp.lt.u32 %again, %seen, %round;\n"
    "  @%again bra wait_for_cpu;\n"
    "  and.b32 %row, %round, 1;\n"
    "  mad.wide.u32 %from, %row, 1024, %element;\n"
    "  xor.b32 %row, %row, 1;\n"
    "  mad.wide.u32 %to, %row, 1024, %element;\n"
    "  ld.relaxed.sys.u32 %own, [%from];\n"
    "  ld.relaxed.sys.u32 %far, [%from + 512];\n"
    "  mad.lo.u32 %own, %own, 3, %far;\n"
    "  st.relaxed.sys.u32 [%to], %own;\n"
    "  fence.acq_rel.sys;\n"
    "  bar.sync 0;\n"
    "  add.u32 %round, %round, 1;\n"
    "  @%leader st.release.sys.u32 [%shared + 2052], %round;\n"
    "  setp.lt.u32 %again, %round, %rounds;\n"
    "  @%again bra wait_for_cpu;\n"
    "  ret;\n"
    "}\n";

static void check(enum heddle_result result) {
  if (result == HEDDLE_OK) return;
  printf("FAIL shared_ram: %s\n", heddle_result_text(result));
  exit(1);
}

/* Each element takes in its twin in the other half. */
static void step(uint32_t rows[2][COUNT], unsigned round, unsigned first) {
  const uint32_t* from = rows[round % 2];
  for (unsigned i = first; i < COUNT; ++i) rows[1 - round % 2][i] = 3 * from[i] + from[i ^ HALF];
}

/* Polling for the kernel's end notices a fault, after which the count would never rise. */
static void wait_for_gpu(struct heddle_device* gpu, struct heddle_fence end, struct shared* shared,
                         unsigned rounds) {
  while (atomic_load(&shared->gpu_rounds) < rounds) {
    const enum heddle_result result = heddle_poll(gpu, end);
    if (result != HEDDLE_NOT_READY) check(result);
  }
}

int main(void) {
  struct heddle_device* gpu;
  check(heddle_open(&board_gpu_hooks, NULL, &gpu));
  const struct heddle_image image = {ptx, sizeof ptx - 1, "shared_ram.ptx"};
  struct heddle_module* module;
  const struct heddle_kernel* kernel;
  check(heddle_load_module(gpu, &image, 1, &module));
  check(heddle_find_kernel(gpu, module, "lower_half", &kernel));

  void* memory;
  uint64_t address;
  check(heddle_alloc_host(gpu, sizeof(struct shared), &memory, &address));
  struct shared* shared = memset(memory, 0, sizeof *shared);
  static uint32_t expected[2][COUNT];
  for (unsigned i = 0; i < COUNT; ++i) shared->rows[0][i] = expected[0][i] = i * i + 1;

  const struct heddle_launch_config shape = {.grid = {1, 1, 1}, .block = {HALF, 1, 1}};
  const uint32_t rounds = ROUNDS;
  const void* arguments[] = {&address, &rounds};
  check(heddle_launch(gpu, 0, kernel, &shape, arguments));
  struct heddle_fence end;
  check(heddle_insert_fence(gpu, 0, &end));
  for (unsigned round = 0; round < ROUNDS; ++round) {
    wait_for_gpu(gpu, end, shared, round);
    step(shared->rows, round, HALF);
    atomic_store(&shared->cpu_rounds, round + 1);
  }
  check(heddle_wait(gpu, end));

  for (unsigned round = 0; round < ROUNDS; ++round) step(expected, round, 0);
  const bool right = memcmp(shared->rows, expected, sizeof expected) == 0;
  printf("%s shared_ram: the CPU and one kernel shared %u rounds\n", right ? "PASS" : "FAIL",
         ROUNDS);
  heddle_close(gpu);
  return right ? 0 : 1;
}
