/* What picolibc needs of a board: the standard streams, and a way out. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "board_internal.h"

#define UART_DATA REGISTER(uint8_t, BOARD_UART)
#define UART_LINE_STATUS REGISTER(uint8_t, BOARD_UART + 5)
#define UART_HAS_ROOM 0x20u

#define FINISHER REGISTER(uint32_t, BOARD_FINISHER)
#define FINISHER_PASS 0x5555u
#define FINISHER_FAIL 0x3333u

static int put(char letter, FILE* file) {
  (void)file;
  while (!(UART_LINE_STATUS & UART_HAS_ROOM)) continue;
  UART_DATA = (uint8_t)letter;
  return (uint8_t)letter;
}

static int get(FILE* file) {
  (void)file;
  return _FDEV_EOF;
}

static FILE uart = FDEV_SETUP_STREAM(put, get, NULL, _FDEV_SETUP_RW);
FILE* const stdin = &uart;
FILE* const stdout = &uart;
FILE* const stderr = &uart;

void _exit(int status) {
  FINISHER = status == 0 ? FINISHER_PASS : FINISHER_FAIL | (uint32_t)status << 16;
  for (;;) __asm__ volatile("wfi");
}

/* `abort`, and so `assert`, end up here. */
pid_t getpid(void) { return 1; }

int kill(pid_t process, int number) {
  (void)process;
  (void)number;
  _exit(1);
}
