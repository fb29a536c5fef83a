/* The CPU and a kernel add to one word at the same time. */
#include <stdatomic.h>

#include "launch.h"

int main(void) {
  struct heddle_device* gpu;
  EXPECT_EQ(heddle_open(&board_gpu_hooks, NULL, &gpu), HEDDLE_OK);
  void* memory;
  uint64_t address;
  EXPECT_EQ(heddle_alloc_host(gpu, 4, &memory, &address), HEDDLE_OK);
  _Atomic uint32_t* sum = memory;
  atomic_store(sum, 0);
  launch(gpu,
         KERNEL(".reg .u32 %i, %old; .reg .pred %more; mov.u32 %i, 0;\n"
                "again: atom.sys.add.u32 %old, [%p], 1;\n"
                "add.u32 %i, %i, 1; setp.lt.u32 %more, %i, 20; @%more bra again;"),
         address);
  struct heddle_fence end;
  EXPECT_EQ(heddle_insert_fence(gpu, 0, &end), HEDDLE_OK);
  uint32_t own = 0;
  for (; heddle_poll(gpu, end) == HEDDLE_NOT_READY; ++own) atomic_fetch_add(sum, 1);
  EXPECT(own > 0);
  EXPECT_EQ(atomic_load(sum), own + 32 * 20);
  return verdict();
}
