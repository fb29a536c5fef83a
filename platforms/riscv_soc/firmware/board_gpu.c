/* The driver's hooks. The CPU has no cache and no MMU, so a pointer is a bus address. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "board_internal.h"

static uint32_t read_register(void* context, uint32_t offset) {
  (void)context;
  const uint32_t value = REGISTER(uint32_t, BOARD_GPU_REGISTERS + offset);
  __asm__ volatile("fence i, r" ::: "memory");
  return value;
}

static void write_register(void* context, uint32_t offset, uint32_t value) {
  (void)context;
  __asm__ volatile("fence w, o" ::: "memory");
  REGISTER(uint32_t, BOARD_GPU_REGISTERS + offset) = value;
}

static void* dma_alloc(void* context, size_t bytes, size_t alignment) {
  (void)context;
  return bytes < BOARD_RAM_BYTES ? memalign(alignment, bytes) : NULL;
}

static void dma_free(void* context, void* memory, size_t bytes) {
  (void)context;
  (void)bytes;
  free(memory);
}

static uint64_t bus_address(void* context, const void* memory) {
  (void)context;
  return (uintptr_t)memory;
}

static bool wait_for_interrupt(void* context) {
  (void)context;
  board_await_gpu();
  return true;
}

static void message(void* context, enum heddle_log_kind kind, const char* text, size_t bytes) {
  (void)context;
  (void)kind;
  fwrite(text, 1, bytes, stdout);
}

const struct heddle_hooks board_gpu_hooks = {.read_register = read_register,
                                             .write_register = write_register,
                                             .dma_alloc = dma_alloc,
                                             .dma_free = dma_free,
                                             .bus_address = bus_address,
                                             .wait_for_interrupt = wait_for_interrupt,
                                             .message = message};
