/* Board support for Heddle's RISC-V SoC. By the time `main` runs, stdout and stderr go to the UART
 * and interrupts are on. What `main` returns, or gives to `exit`, is the run's exit status. */
#ifndef HEDDLE_BOARD_H
#define HEDDLE_BOARD_H

#include <heddle/driver.h>
#include <stdint.h>

#include "board_map.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For heddle_open. DMA memory comes from the heap, the CPU sleeps while the driver waits, and the
 * GPU's log goes to stdout. */
extern const struct heddle_hooks board_gpu_hooks;

/* How many interrupts the CPU has taken from the GPU. */
uint64_t board_gpu_interrupts(void);

/* Simulated time since reset, in steps of 100 ns. */
uint64_t board_nanoseconds(void);
/* Sleeps for at least this long. */
void board_sleep(uint64_t nanoseconds);

/* Takes mcause, mepc and mtval, and returns the address at which to go on. */
typedef uintptr_t board_exception_handler(uintptr_t cause, uintptr_t pc, uintptr_t value);
/* With NULL, as at first, an exception ends the run with its cause and PC. */
void board_on_exception(board_exception_handler* handler);

#ifdef __cplusplus
}
#endif

#endif /* HEDDLE_BOARD_H */
