/* Exceptions reach mtvec with the right mcause, mepc and mtval, and leave no other trace. */
#include "expect.h"

#define HOLE UINT64_C(0x20000000)
#define RAM_END (BOARD_RAM + BOARD_RAM_BYTES)
#define FLOATS_ON 0x6000u

/* In each, the first instruction traps. */
ROUTINE(ecall, "ecall");
ROUTINE(ebreak, ".4byte 0x00100073");
ROUTINE(short_ebreak, "c.ebreak");
ROUTINE(all_ones, ".4byte 0xFFFFFFFF");
ROUTINE(all_zeros, ".2byte 0");
ROUTINE(read_satp, "csrr a0, satp");
ROUTINE(write_mhartid, "csrw mhartid, zero");
ROUTINE(sret, "sret");
ROUTINE(add_floats, "fadd.s ft0, ft0, ft0");
ROUTINE(read_fcsr, "csrr a0, fcsr");
ROUTINE(load, "ld a1, 0(a0); mv a0, a1");
ROUTINE(load_byte, "lb a0, 0(a0)");
ROUTINE(store, "sd a1, 0(a0)");
ROUTINE(swap, "amoswap.w a1, a1, (a0); mv a0, a1");
ROUTINE(reserve, "lr.w a0, (a0)");

#define EXPECT_TRAP_IN(routine, address, cause, value) \
  do {                                                 \
    EXPECT_TRAP(routine(address, 0), cause, value);    \
    EXPECT_EQ(last_trap.pc, (uintptr_t)(routine));     \
  } while (0)

static void instructions(void) {
  EXPECT_TRAP_IN(ecall, 0, ENVIRONMENT_CALL, 0);
  EXPECT_TRAP_IN(ebreak, 0, BREAKPOINT, (uintptr_t)ebreak);
  EXPECT_TRAP_IN(short_ebreak, 0, BREAKPOINT, (uintptr_t)short_ebreak);
  EXPECT_TRAP_IN(all_ones, 0, ILLEGAL, 0xFFFFFFFF);
  EXPECT_TRAP_IN(all_zeros, 0, ILLEGAL, 0);
  EXPECT_TRAP_IN(read_satp, 0, ILLEGAL, 0x18002573);
  EXPECT_TRAP_IN(write_mhartid, 0, ILLEGAL, 0xF1401073);
  EXPECT_TRAP_IN(sret, 0, ILLEGAL, 0x10200073);
}

static void accesses(void) {
  EXPECT_TRAP_IN(load, 0, LOAD_FAULT, 0);
  EXPECT_TRAP_IN(load, HOLE, LOAD_FAULT, HOLE);
  EXPECT_TRAP_IN(load, -8, LOAD_FAULT, -8);
  EXPECT_TRAP_IN(load, RAM_END - 4, LOAD_FAULT, RAM_END);
  EXPECT_TRAP_IN(store, HOLE, STORE_FAULT, HOLE);
  EXPECT_TRAP_IN(store, RAM_END, STORE_FAULT, RAM_END);
  EXPECT_TRAP_IN(store, BOARD_CLINT + 0x4001, STORE_FAULT, BOARD_CLINT + 0x4001);
  EXPECT_TRAP_IN(load_byte, BOARD_PLIC, LOAD_FAULT, BOARD_PLIC);
  EXPECT_TRAP_IN(swap, BOARD_CLINT, STORE_FAULT, BOARD_CLINT);
  EXPECT_TRAP_IN(reserve, BOARD_CLINT, LOAD_FAULT, BOARD_CLINT);
  static uint64_t word;
  EXPECT_TRAP_IN(swap, (uintptr_t)&word + 1, MISALIGNED_STORE, (uintptr_t)&word + 1);
  EXPECT_TRAP_IN(reserve, (uintptr_t)&word + 1, MISALIGNED_LOAD, (uintptr_t)&word + 1);
}

ROUTINE(load_float, "fmv.d.x ft0, a1; fld ft0, 0(a0); fmv.x.d a0, ft0");
ROUTINE(count_around_load, "addi a1, a1, 1; ld t0, 0(a0); addi a0, a1, 1");

static void a_trap_is_precise(void) {
  EXPECT_EQ(load(HOLE, 77), 77);
  EXPECT_EQ(load_float(HOLE, 77), 77);
  EXPECT_EQ(swap(HOLE, 77), 77);
  EXPECT_EQ(count_around_load(HOLE, 5), 7);
}

/* Handlers of their own, which return mcause: the board's needs floating point, and reads mepc. */
#define CAUGHT(code)                                                                      \
  "mv t2, ra; la t0, 1f; csrrw t0, mtvec, t0; csrr t1, mstatus; csrw mcause, zero; " code \
  "; .balign 4; 1: csrw mtvec, t0; csrw mstatus, t1; csrr a0, mcause; mv ra, t2"
ROUTINE(call_with_status_cleared, CAUGHT("csrc mstatus, a1; jalr a0"));

static void fetches_and_floats_that_are_off(void) {
  EXPECT_EQ(call_with_status_cleared(HOLE, 0), FETCH_FAULT);
  EXPECT_EQ(CSR("mepc"), HOLE);
  EXPECT_EQ(CSR("mtval"), HOLE);
  EXPECT_EQ(call_with_status_cleared(0, 0), FETCH_FAULT);
  EXPECT_EQ(CSR("mepc"), 0);
  EXPECT_EQ(call_with_status_cleared((uintptr_t)add_floats, 0), 0);
  EXPECT_EQ(call_with_status_cleared((uintptr_t)add_floats, FLOATS_ON), ILLEGAL);
  EXPECT_EQ(CSR("mepc"), (uintptr_t)add_floats);
  EXPECT_EQ(call_with_status_cleared((uintptr_t)read_fcsr, FLOATS_ON), ILLEGAL);
  EXPECT_EQ(CSR("mepc"), (uintptr_t)read_fcsr);
}

/* Its last instruction in RAM has two bytes, and what follows cannot be fetched. */
static void code_at_the_end_of_ram(void) {
  const uint32_t saved = AT(uint32_t, RAM_END - 4);
  AT(uint32_t, RAM_END - 4) = 0x00010001; /* Two of c.nop. */
  __asm__ volatile("fence.i" ::: "memory");
  EXPECT_EQ(call_with_status_cleared(RAM_END - 4, 0), FETCH_FAULT);
  EXPECT_EQ(CSR("mtval"), RAM_END);
  AT(uint32_t, RAM_END - 4) = saved;
}

int main(void) {
  board_on_exception(skip);
  instructions();
  accesses();
  a_trap_is_precise();
  fetches_and_floats_that_are_off();
  code_at_the_end_of_ram();
  /* A handler that returns may take the same trap any number of times. */
  for (unsigned round = 0; round < 2000; ++round) ecall(0, 0);
  return verdict();
}
