/* The last thread stores one word past an allocation, which only --check can tell. */
#include "launch.h"

int main(void) {
  struct heddle_device* gpu;
  uint64_t words;
  EXPECT_EQ(heddle_open(&board_gpu_hooks, NULL, &gpu), HEDDLE_OK);
  EXPECT_EQ(heddle_alloc(gpu, 31 * 4, &words), HEDDLE_OK);
  launch(gpu,
         KERNEL(".reg .u32 %t; mov.u32 %t, %tid.x; mad.wide.u32 %p, %t, 4, %p;\n"
                "st.global.u32 [%p], %t;"),
         words);
  EXPECT_EQ(heddle_synchronize(gpu), HEDDLE_OK);
  return verdict();
}
