/* What the files of the board support share. */
#ifndef HEDDLE_BOARD_INTERNAL_H
#define HEDDLE_BOARD_INTERNAL_H

#include "board.h"

#define REGISTER(type, address) (*(volatile __typeof__(type)*)(address))

/* Returns once the GPU's line is high. */
void board_await_gpu(void);

#endif /* HEDDLE_BOARD_INTERNAL_H */
