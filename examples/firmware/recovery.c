/* Gives a kernel a bad pointer, takes the GPU's fault, resets the GPU and carries on. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "board.h"

#define THREADS 64u
#define BAD_POINTER UINT64_C(0xBAD000)

static const char ptx[] =
    ".version 7.0\n"
    ".target sm_70\n"
    ".address_size 64\n"
    ".entry squares(.param .u64 out) {\n"
    "  .reg .u32 %i, %square;\n"
    "  .reg .u64 %address;\n"
    "  mov.u32 %i, %tid.x;\n"
    "  mul.lo.u32 %square, %i, %i;\n"
    "  ld.param.u64 %address, [out];\n"
    "  mad.wide.u32 %address, %i, 4, %address;\n"
    "  st.global.u32 [%address], %square;\n"
    "  ret;\n"
    "}\n";

static void check(enum heddle_result result) {
  if (result == HEDDLE_OK) return;
  printf("FAIL recovery: %s\n", heddle_result_text(result));
  exit(1);
}

/* A reset frees every module, so this loads its own. */
static enum heddle_result write_squares(struct heddle_device* gpu, uint64_t out) {
  const struct heddle_image image = {ptx, sizeof ptx - 1, "recovery.ptx"};
  struct heddle_module* module;
  const struct heddle_kernel* kernel;
  check(heddle_load_module(gpu, &image, 1, &module));
  check(heddle_find_kernel(gpu, module, "squares", &kernel));
  const struct heddle_launch_config shape = {.grid = {1, 1, 1}, .block = {THREADS, 1, 1}};
  const void* arguments[] = {&out};
  check(heddle_launch(gpu, 0, kernel, &shape, arguments));
  return heddle_synchronize(gpu);
}

int main(void) {
  struct heddle_device* gpu;
  check(heddle_open(&board_gpu_hooks, NULL, &gpu));

  const bool faulted = write_squares(gpu, BAD_POINTER) == HEDDLE_ERROR_FAULT;
  const struct heddle_fault fault = heddle_get_fault(gpu);
  check(heddle_reset(gpu));

  uint32_t squares[THREADS];
  uint64_t out;
  check(heddle_alloc(gpu, sizeof squares, &out));
  check(write_squares(gpu, out));
  check(heddle_read(gpu, 0, squares, out, sizeof squares));
  heddle_close(gpu);

  bool right = faulted && fault.address - BAD_POINTER < sizeof squares;
  for (uint32_t i = 0; i < THREADS; ++i) right = right && squares[i] == i * i;
  printf("%s recovery: fault %d at %#" PRIx64 ", then a reset, then %u squares\n",
         right ? "PASS" : "FAIL", (int)fault.code, fault.address, THREADS);
  return right ? 0 : 1;
}
