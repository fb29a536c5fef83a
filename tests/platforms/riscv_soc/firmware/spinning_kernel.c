/* Resets the GPU after each fault, and starts a kernel that never ends. */
#include "launch.h"

int main(void) {
  struct heddle_device* gpu;
  EXPECT_EQ(heddle_open(&board_gpu_hooks, NULL, &gpu), HEDDLE_OK);
  while (failures == 0) {
    launch(gpu, KERNEL("again: bra again;"), 0);
    EXPECT_EQ(heddle_synchronize(gpu), HEDDLE_ERROR_FAULT);
    EXPECT_EQ(heddle_reset(gpu), HEDDLE_OK);
  }
  return verdict();
}
