/* What the CPU and the GPU can reach of each other, and what happens where they cannot. */
#include "launch.h"

#define HOLE UINT64_C(0x20000000)

static struct heddle_device* gpu;

static void registers_refuse_other_sizes_and_holes(void) {
  const uintptr_t hole = BOARD_GPU_REGISTERS + HEDDLE_REGISTER_SPACE_BYTES - 4;
  EXPECT_EQ(AT(uint32_t, BOARD_GPU_REGISTERS + HEDDLE_REG_ID), HEDDLE_ID);
  EXPECT_TRAP(AT(uint8_t, BOARD_GPU_REGISTERS), LOAD_FAULT, BOARD_GPU_REGISTERS);
  EXPECT_TRAP(AT(uint64_t, BOARD_GPU_REGISTERS) = 0, STORE_FAULT, BOARD_GPU_REGISTERS);
  EXPECT_TRAP(AT(uint32_t, hole), LOAD_FAULT, hole);
}

static void only_a_discrete_gpu_has_an_aperture(void) {
  const struct heddle_device_info* info = heddle_get_info(gpu);
  const uintptr_t end = BOARD_GPU_APERTURE + (info->integrated ? 0 : info->memory_bytes);
  EXPECT_TRAP(AT(uint64_t, end), LOAD_FAULT, end);
  if (info->integrated) return;
  AT(uint64_t, end - 8) = 0x1122334455667788;
  EXPECT_EQ(AT(uint16_t, end - 6), 0x5566);
}

static void a_kernel_gets_a_bus_error_outside_ram(uintptr_t target) {
  uint64_t address = 0;
  EXPECT_EQ(heddle_map(gpu, (void*)target, HEDDLE_PAGE_BYTES, &address), HEDDLE_OK);
  launch(gpu, KERNEL("st.volatile.u32 [%p], 0x5555;"), address);
  EXPECT_EQ(heddle_synchronize(gpu), HEDDLE_ERROR_FAULT);
  EXPECT_EQ(heddle_get_fault(gpu).code, HEDDLE_FAULT_BUS_ERROR);
  EXPECT_EQ(heddle_get_fault(gpu).address, address);
  EXPECT_EQ(heddle_reset(gpu), HEDDLE_OK);
}

static void a_reset_ends_a_running_kernel(void) {
  launch(gpu, KERNEL("again: bra again;"), 0);
  board_sleep(20000);
  EXPECT_EQ(heddle_reset(gpu), HEDDLE_OK);
}

static void the_cpu_runs_code_that_a_kernel_wrote(void) {
  void* memory;
  uint64_t address;
  EXPECT_EQ(heddle_alloc_host(gpu, 8, &memory, &address), HEDDLE_OK);
  AT(uint64_t, memory) = 0x0000806700100513; /* li a0, 1; ret */
  __asm__ volatile("fence.i" ::: "memory");
  EXPECT_EQ(((int (*)(void))memory)(), 1);
  launch(gpu, KERNEL("st.u32 [%p], 0x00200513;"), address);
  const uint64_t interrupts = board_gpu_interrupts();
  EXPECT_EQ(heddle_synchronize(gpu), HEDDLE_OK);
  EXPECT(board_gpu_interrupts() > interrupts);
  __asm__ volatile("fence.i" ::: "memory");
  EXPECT_EQ(((int (*)(void))memory)(), 2);
}

int main(void) {
  struct heddle_hooks hooks = board_gpu_hooks;
  hooks.message = NULL;
  EXPECT_EQ(heddle_open(&hooks, NULL, &gpu), HEDDLE_OK);
  board_on_exception(skip);
  registers_refuse_other_sizes_and_holes();
  only_a_discrete_gpu_has_an_aperture();
  board_on_exception(NULL);
  a_kernel_gets_a_bus_error_outside_ram(HOLE);
  a_kernel_gets_a_bus_error_outside_ram(BOARD_FINISHER);
  a_reset_ends_a_running_kernel();
  the_cpu_runs_code_that_a_kernel_wrote();
  return verdict();
}
