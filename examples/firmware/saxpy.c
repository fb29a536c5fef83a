/* Loads PTX, launches a kernel, sleeps until the GPU's interrupt, and checks the result. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "board.h"

#define COUNT 4096u
#define BLOCK 256u

static const char ptx[] =
    ".version 7.0\n"
    ".target sm_70\n"
    ".address_size 64\n"
    ".entry saxpy(.param .f32 a, .param .u64 x, .param .u64 y) {\n"
    "  .reg .u32 %i, %block, %width;\n"
    "  .reg .u64 %x, %y;\n"
    "  .reg .f32 %a, %xi, %yi;\n"
    "  mov.u32 %i, %tid.x;\n"
    "  mov.u32 %block, %ctaid.x;\n"
    "  mov.u32 %width, %ntid.x;\n"
    "  mad.lo.u32 %i, %block, %width, %i;\n"
    "  ld.param.f32 %a, [a];\n"
    "  ld.param.u64 %x, [x];\n"
    "  ld.param.u64 %y, [y];\n"
    "  mad.wide.u32 %x, %i, 4, %x;\n"
    "  mad.wide.u32 %y, %i, 4, %y;\n"
    "  ld.global.f32 %xi, [%x];\n"
    "  ld.global.f32 %yi, [%y];\n"
    "  fma.rn.f32 %yi, %a, %xi, %yi;\n"
    "  st.global.f32 [%y], %yi;\n"
    "  ret;\n"
    "}\n";

static void check(enum heddle_result result) {
  if (result == HEDDLE_OK) return;
  printf("FAIL saxpy: %s\n", heddle_result_text(result));
  exit(1);
}

static uint64_t upload(struct heddle_device* gpu, const void* data, size_t bytes) {
  uint64_t address;
  check(heddle_alloc(gpu, bytes, &address));
  check(heddle_write(gpu, 0, address, data, bytes));
  return address;
}

int main(void) {
  struct heddle_device* gpu;
  check(heddle_open(&board_gpu_hooks, NULL, &gpu));
  const struct heddle_image image = {ptx, sizeof ptx - 1, "saxpy.ptx"};
  struct heddle_module* module;
  const struct heddle_kernel* kernel;
  check(heddle_load_module(gpu, &image, 1, &module));
  check(heddle_find_kernel(gpu, module, "saxpy", &kernel));

  static float x[COUNT], y[COUNT];
  for (unsigned i = 0; i < COUNT; ++i) {
    x[i] = (float)i;
    y[i] = (float)(COUNT - i);
  }
  const float a = 2.5f;
  const uint64_t gpu_x = upload(gpu, x, sizeof x);
  const uint64_t gpu_y = upload(gpu, y, sizeof y);

  const struct heddle_launch_config shape = {.grid = {COUNT / BLOCK, 1, 1}, .block = {BLOCK, 1, 1}};
  const void* arguments[] = {&a, &gpu_x, &gpu_y};
  const uint64_t start = board_nanoseconds();
  const uint64_t interrupts_before = board_gpu_interrupts();
  check(heddle_launch(gpu, 0, kernel, &shape, arguments));
  check(heddle_synchronize(gpu)); /* The CPU sleeps in wfi here. */
  const uint64_t elapsed = board_nanoseconds() - start;
  const uint64_t interrupts = board_gpu_interrupts() - interrupts_before;

  check(heddle_read(gpu, 0, y, gpu_y, sizeof y));
  unsigned right = 0;
  for (unsigned i = 0; i < COUNT; ++i) right += y[i] == a * (float)i + (float)(COUNT - i);
  printf("%s saxpy: %u of %u right on %s, in %" PRIu64 " ns; interrupts: %" PRIu64 "\n",
         right == COUNT ? "PASS" : "FAIL", right, COUNT, heddle_get_info(gpu)->name, elapsed,
         interrupts);
  heddle_close(gpu);
  return right == COUNT ? 0 : 1;
}
