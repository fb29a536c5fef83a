/* Start-up, the trap handler, the PLIC and the timer. */
#include "board_internal.h"

#define PLIC_PRIORITY(source) REGISTER(uint32_t, BOARD_PLIC + 4 * (source))
#define PLIC_ENABLES(source) REGISTER(uint32_t, BOARD_PLIC + 0x2000 + 4 * ((source) / 32))
#define PLIC_CLAIM REGISTER(uint32_t, BOARD_PLIC + 0x200004)
#define TIMER_DEADLINE REGISTER(uint64_t, BOARD_CLINT + 0x4000)
#define TIMER_NOW REGISTER(uint64_t, BOARD_CLINT + 0xBFF8)
#define TICK_NANOSECONDS (1000000000u / BOARD_TIMER_HERTZ)

#define READ_CSR(name, variable) __asm__ volatile("csrr %0, " name : "=r"(variable))
#define CHANGE_CSR(how, name, value) __asm__ volatile(how " " name ", %0" ::"r"(value) : "memory")

#define STATUS_INTERRUPTS_ON 8ul
#define TIMER_INTERRUPT 7u
#define EXTERNAL_INTERRUPT 11u
#define INTERRUPT_CAUSE(number) (UINT64_C(1) << 63 | (number))

static board_exception_handler* volatile exception_handler;
static volatile bool timer_expired;
static volatile bool gpu_claimed;
static volatile uint64_t gpu_interrupts;

/* The GPU's line stays high until the driver has seen it, so the claim stays open until then. */
static void take_external_interrupt(void) {
  if (PLIC_CLAIM != BOARD_GPU_INTERRUPT) return;
  gpu_claimed = true;
  ++gpu_interrupts;
}

__attribute__((interrupt, aligned(4))) static void take_trap(void) {
  uintptr_t cause, pc, value;
  READ_CSR("mcause", cause);
  READ_CSR("mepc", pc);
  READ_CSR("mtval", value);
  if (cause == INTERRUPT_CAUSE(EXTERNAL_INTERRUPT)) {
    take_external_interrupt();
  } else if (cause == INTERRUPT_CAUSE(TIMER_INTERRUPT)) {
    TIMER_DEADLINE = UINT64_MAX;
    timer_expired = true;
  } else if (exception_handler) {
    CHANGE_CSR("csrw", "mepc", exception_handler(cause, pc, value));
  } else {
    /* The trap then comes again and finds no handler, which the simulator reports. */
    CHANGE_CSR("csrw", "mtvec", 0ul);
  }
}

/* picolibc has set up the stack, the data and floating point. 101 is before other constructors. */
__attribute__((constructor(101))) static void start_board(void) {
  TIMER_DEADLINE = UINT64_MAX;
  PLIC_PRIORITY(BOARD_GPU_INTERRUPT) = 1;
  PLIC_ENABLES(BOARD_GPU_INTERRUPT) = 1u << BOARD_GPU_INTERRUPT % 32;
  CHANGE_CSR("csrw", "mtvec", take_trap);
  CHANGE_CSR("csrw", "mie", 1ul << TIMER_INTERRUPT | 1ul << EXTERNAL_INTERRUPT);
  CHANGE_CSR("csrs", "mstatus", STATUS_INTERRUPTS_ON);
}

/* Interrupts are off from the test to the wfi, so that none can slip in between. */
static void sleep_until(const volatile bool* flag) {
  uintptr_t status;
  READ_CSR("mstatus", status);
  for (;;) {
    CHANGE_CSR("csrc", "mstatus", STATUS_INTERRUPTS_ON);
    if (*flag) break;
    __asm__ volatile("wfi");
    CHANGE_CSR("csrs", "mstatus", STATUS_INTERRUPTS_ON);
  }
  CHANGE_CSR("csrs", "mstatus", status & STATUS_INTERRUPTS_ON);
}

void board_await_gpu(void) {
  if (gpu_claimed) {
    gpu_claimed = false;
    PLIC_CLAIM = BOARD_GPU_INTERRUPT;
  }
  sleep_until(&gpu_claimed);
}

uint64_t board_gpu_interrupts(void) { return gpu_interrupts; }

uint64_t board_nanoseconds(void) { return TIMER_NOW * TICK_NANOSECONDS; }

void board_sleep(uint64_t nanoseconds) {
  timer_expired = false;
  /* One tick rounds up, and one stands for the part of this tick that has gone. */
  TIMER_DEADLINE = TIMER_NOW + nanoseconds / TICK_NANOSECONDS + 2;
  sleep_until(&timer_expired);
}

void board_on_exception(board_exception_handler* handler) { exception_handler = handler; }
