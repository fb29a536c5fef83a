/* The timer, the PLIC and the UART, and how the CPU takes their interrupts. */
#include "expect.h"

#define SOFTWARE AT(uint32_t, BOARD_CLINT)
#define DEADLINE AT(uint64_t, BOARD_CLINT + 0x4000)
#define NOW AT(uint64_t, BOARD_CLINT + 0xBFF8)
#define PRIORITY(source) AT(uint32_t, BOARD_PLIC + 4 * (source))
#define PENDING AT(uint32_t, BOARD_PLIC + 0x1000)
#define ENABLES AT(uint32_t, BOARD_PLIC + 0x2000)
#define THRESHOLD AT(uint32_t, BOARD_PLIC + 0x200000)
#define CLAIM AT(uint32_t, BOARD_PLIC + 0x200004)
#define UART(offset) AT(uint8_t, BOARD_UART + (offset))
#define GPU(name) AT(uint32_t, BOARD_GPU_REGISTERS + HEDDLE_REG_##name)

enum { INTERRUPTS_ON = 8 };
enum { SOFTWARE_BIT = 1 << 3, TIMER_BIT = 1 << 7, EXTERNAL_BIT = 1 << 11 };
enum { DATA, ENABLE, CAUSE, LINE_CONTROL, MODEM_CONTROL, LINE_STATUS };

static void the_board_sleeps(void) {
  const uint64_t start = board_nanoseconds(), instructions = CSR("minstret");
  board_sleep(UINT64_C(3600000000000)); /* An hour. */
  EXPECT(CSR("minstret") - instructions < 1000);
  EXPECT(board_nanoseconds() - start - UINT64_C(3600000000000) < 1000);
}

static void wfi_wakes_without_a_trap_while_interrupts_are_off(void) {
  const uint64_t deadline = DEADLINE = NOW + 50;
  EXPECT_EQ(CSR("mip"), 0);
  __asm__ volatile("wfi");
  EXPECT_EQ(NOW, deadline);
  EXPECT_EQ(CSR("mip"), TIMER_BIT);
  DEADLINE = UINT64_MAX;
  EXPECT_EQ(CSR("mip"), 0);
  NOW = 7;
  EXPECT(CSR("time") - 7 <= 1);
}

/* Both turn interrupts on, and return the number of the vector that was taken, or 0. */
#define VECTORED(code)                                                                           \
  "la t0, 2f + 1; csrrw t0, mtvec, t0; li a0, 0; csrsi mstatus, 8; " code                        \
  "; j 4f; .balign 4; 2: .option push; .option norvc; .rept 12; jal t1, 3f; .endr; .option pop;" \
  "3: la a0, 2b + 4; sub a0, t1, a0; srli a0, a0, 2; 4: csrw mtvec, t0"
ROUTINE(open_for_one_instruction, VECTORED("csrci mstatus, 8"));
ROUTINE(count_for_ever, VECTORED("1: addi a1, a1, 1; j 1b"));

static void interrupts_come_in_order_of_priority(void) {
  CHANGE_CSR("csrw", "mie", SOFTWARE_BIT | TIMER_BIT | EXTERNAL_BIT);
  EXPECT_EQ(open_for_one_instruction(0, 0), 0);
  DEADLINE = NOW + 100;
  EXPECT_EQ(count_for_ever(0, 0), 7);
  EXPECT(NOW - DEADLINE <= 12); /* A quantum is ten ticks. */
  EXPECT_EQ(CSR("mcause"), UINT64_C(1) << 63 | 7);
  EXPECT_EQ(CSR("mstatus") & 0x1888, 0x1880); /* MPP and MPIE, but not MIE. */
  SOFTWARE = 1;
  EXPECT_EQ(open_for_one_instruction(0, 0), 3);
  PRIORITY(BOARD_UART_INTERRUPT) = 1;
  ENABLES = 1 << BOARD_UART_INTERRUPT;
  UART(ENABLE) = 2; /* The transmitter is empty. */
  EXPECT_EQ(open_for_one_instruction(0, 0), 11);
  CHANGE_CSR("csrw", "mie", 0);
  EXPECT_EQ(open_for_one_instruction(0, 0), 0);
  SOFTWARE = 0;
  DEADLINE = UINT64_MAX;
}

/* The UART's line is high. */
static void the_plic_holds_a_claimed_source_back(void) {
  THRESHOLD = 1;
  EXPECT_EQ(CSR("mip"), 0);
  THRESHOLD = 0;
  ENABLES = 0;
  EXPECT_EQ(CSR("mip"), 0);
  EXPECT_EQ(CLAIM, 0);
  EXPECT_EQ(PENDING, 1 << BOARD_UART_INTERRUPT);
  ENABLES = 1 << BOARD_UART_INTERRUPT;
  EXPECT_EQ(CLAIM, BOARD_UART_INTERRUPT);
  EXPECT_EQ(CSR("mip"), 0);
  EXPECT_EQ(CLAIM, 0);
  CLAIM = BOARD_UART_INTERRUPT;
  EXPECT_EQ(CSR("mip"), EXTERNAL_BIT);
}

static void the_plic_prefers_priority_and_then_the_lower_number(void) {
  GPU(IRQ_ENABLE) = HEDDLE_IRQ_RESET;
  GPU(CONTROL) = HEDDLE_CONTROL_RESET;
  while (GPU(STATUS) & HEDDLE_STATUS_RESETTING) continue;
  EXPECT_EQ(CLAIM, BOARD_UART_INTERRUPT);
  CLAIM = BOARD_UART_INTERRUPT;
  PRIORITY(BOARD_GPU_INTERRUPT) = 2;
  EXPECT_EQ(CLAIM, BOARD_GPU_INTERRUPT);
  EXPECT_EQ(CLAIM, BOARD_UART_INTERRUPT);
  GPU(IRQ_STATUS) = HEDDLE_IRQ_RESET;
  EXPECT_EQ(UART(CAUSE), 2); /* Reading it lowers the line. */
  CLAIM = BOARD_GPU_INTERRUPT;
  CLAIM = BOARD_UART_INTERRUPT;
  EXPECT_EQ(CSR("mip"), 0);
}

/* None of these bytes may reach stdout. */
static void the_uart_has_a_divisor_and_loops_back(void) {
  UART(LINE_CONTROL) = 0x80;
  UART(DATA) = 'd';
  const uint8_t divisor = UART(DATA);
  UART(LINE_CONTROL) = 0x03;
  UART(MODEM_CONTROL) = 0x10;
  UART(DATA) = 'x';
  const uint8_t status = UART(LINE_STATUS), received = UART(DATA);
  UART(MODEM_CONTROL) = 0;
  EXPECT_EQ(divisor, 'd');
  EXPECT_EQ(status, 0x61);
  EXPECT_EQ(received, 'x');
  EXPECT_EQ(UART(LINE_STATUS), 0x60);
}

int main(void) {
  the_board_sleeps();
  CHANGE_CSR("csrc", "mstatus", INTERRUPTS_ON);
  wfi_wakes_without_a_trap_while_interrupts_are_off();
  interrupts_come_in_order_of_priority();
  the_plic_holds_a_claimed_source_back();
  the_plic_prefers_priority_and_then_the_lower_number();
  the_uart_has_a_divisor_and_loops_back();
  return verdict();
}
