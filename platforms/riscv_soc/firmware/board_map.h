/* Where things are on the SoC's bus. The firmware and the model both include this file.
 * All but the GPU are as on QEMU's `virt` board. */
#ifndef HEDDLE_BOARD_MAP_H
#define HEDDLE_BOARD_MAP_H

#include <stdint.h>

#define BOARD_FINISHER UINT64_C(0x00100000)
#define BOARD_CLINT UINT64_C(0x02000000)
#define BOARD_PLIC UINT64_C(0x0C000000)
#define BOARD_UART UINT64_C(0x10000000)
#define BOARD_GPU_REGISTERS UINT64_C(0x40000000)
#define BOARD_RAM UINT64_C(0x80000000)
#define BOARD_RAM_BYTES UINT64_C(0x40000000)
#define BOARD_GPU_APERTURE UINT64_C(0x10000000000) /* Only if the GPU is discrete. */

/* Sources of the PLIC. */
#define BOARD_UART_INTERRUPT 10u
#define BOARD_GPU_INTERRUPT 32u

#define BOARD_TIMER_HERTZ 10000000u

#endif /* HEDDLE_BOARD_MAP_H */
