#ifndef HEDDLE_LAUNCH_H
#define HEDDLE_LAUNCH_H

#include <string.h>

#include "expect.h"

/* A module whose kernel `k` has its one argument in %p. */
#define KERNEL(body)                                \
  ".version 7.0\n.target sm_70\n.address_size 64\n" \
  ".entry k(.param .u64 p) { .reg .u64 %p; ld.param.u64 %p, [p];\n" body "\n}"

/* Starts one warp. */
static void launch(struct heddle_device* gpu, const char* ptx, uint64_t argument) {
  const struct heddle_image image = {ptx, strlen(ptx), "k.ptx"};
  struct heddle_module* module;
  const struct heddle_kernel* kernel;
  EXPECT_EQ(heddle_load_module(gpu, &image, 1, &module), HEDDLE_OK);
  EXPECT_EQ(heddle_find_kernel(gpu, module, "k", &kernel), HEDDLE_OK);
  const struct heddle_launch_config shape = {.grid = {1, 1, 1}, .block = {32, 1, 1}};
  const void* arguments[] = {&argument};
  EXPECT_EQ(heddle_launch(gpu, 0, kernel, &shape, arguments), HEDDLE_OK);
}

#endif /* HEDDLE_LAUNCH_H */
