/* Each extension of RV64GC, in RAM and on a device. Expected values follow from the RISC-V manuals
 * and IEEE 754. */
#include <string.h>

#include "expect.h"

#define DEADLINE (BOARD_CLINT + 0x4000) /* A register that holds any 64 bits. */

ROUTINE(multiply_high, "mulhu a0, a0, a1");
ROUTINE(divide, "div a0, a0, a1");
ROUTINE(add_atomically, "amoadd.d a0, a1, (a0)");
ROUTINE(swap_if_reserved, "mv t0, a0; 1: lr.d a0, (t0); sc.d t1, a1, (t0); bnez t1, 1b");

static void integers(void) {
  EXPECT_EQ(multiply_high(UINT64_MAX, UINT64_MAX), UINT64_MAX - 1);
  EXPECT_EQ(divide(-7, 2), -3);
  EXPECT_EQ(divide(7, 0), -1);
  static volatile uint64_t words[2] = {40, 0x1122};
  EXPECT_EQ(add_atomically((uintptr_t)words, 2), 40);
  EXPECT_EQ(swap_if_reserved((uintptr_t)words, 5), 42);
  EXPECT_EQ(words[0], 5);
}

ROUTINE(divide_doubles, "fmv.d.x ft0, a0; fmv.d.x ft1, a1; fdiv.d ft0, ft0, ft1; fmv.x.d a0, ft0");
ROUTINE(root_of_float, "fmv.w.x ft0, a0; fsqrt.s ft0, ft0; fmv.x.w a0, ft0");
ROUTINE(square_less,
        "fmv.w.x ft0, a0; fmv.w.x ft1, a1; fmsub.s ft0, ft0, ft0, ft1; fmv.x.w a0, ft0");

static void floating_point(void) {
  const uint64_t one = 0x3FF0000000000000, three = 0x4008000000000000;
  CHANGE_CSR("csrw", "fcsr", 0);
  EXPECT_EQ(divide_doubles(one, three), 0x3FD5555555555555);
  EXPECT_EQ(CSR("fflags"), 1);  /* Inexact. */
  CHANGE_CSR("csrw", "frm", 3); /* Upwards. */
  EXPECT_EQ(divide_doubles(one, three), 0x3FD5555555555556);
  CHANGE_CSR("csrw", "fcsr", 0);
  EXPECT_EQ(divide_doubles(one, 0), 0x7FF0000000000000);
  EXPECT_EQ(CSR("fflags"), 8); /* Division by zero. */
  EXPECT_EQ(root_of_float(0x40000000, 0), 0x3FB504F3);
  /* (1 + 2^-23)^2 - (1 + 2^-22) is 2^-46 only if it is fused. */
  EXPECT_EQ(square_less(0x3F800001, 0x3F800002), 0x28800000);
  EXPECT_EQ(CSR("mstatus") >> 13 & 3, 3); /* Dirty. */
  EXPECT_EQ(CSR("mstatus") >> 63, 1);
  char text[16];
  snprintf(text, sizeof text, "%.3f", 2.0 / 3);
  EXPECT_EQ(strcmp(text, "0.667"), 0);
}

#define LONG(code) ".option push; .option norvc; " code "; .option pop"
#define ON_STACK(code) "mv t0, sp; mv sp, a0; " code "; mv sp, t0"

ROUTINE(short_arithmetic,
        "c.slli a0, 4; c.addi a0, -3; c.sub a0, a1; c.beqz a0, 1f; c.li a0, 9; 1:");
ROUTINE(lw, LONG("lw a0, 0(a0)"));
ROUTINE(lwu, "lwu a0, 0(a0)");
ROUTINE(lb, "lb a0, 0(a0)");
ROUTINE(lbu, "lbu a0, 0(a0)");
ROUTINE(ld, LONG("ld a0, 0(a0)"));
ROUTINE(load_to_zero, "ld zero, 0(a0); mv a0, zero");
ROUTINE(flw, "flw ft3, 0(a0); fmv.x.d a0, ft3");
ROUTINE(fld, LONG("fld ft4, 0(a0); fmv.x.d a0, ft4"));
ROUTINE(c_lw, "c.lw a2, 0(a0); mv a0, a2");
ROUTINE(c_ld, "c.ld a3, 0(a0); mv a0, a3");
ROUTINE(c_fld, "c.fld fa4, 0(a0); fmv.x.d a0, fa4");
ROUTINE(c_lwsp, ON_STACK("c.lwsp t3, 0(sp); mv a0, t3"));
ROUTINE(c_fldsp, ON_STACK("c.fldsp ft1, 0(sp); fmv.x.d a0, ft1"));
ROUTINE(c_sw, "c.sw a1, 0(a0); c.addi a1, 1; mv a0, a1");
ROUTINE(c_fsd, "fmv.d.x fa0, a1; c.fsd fa0, 0(a0)");

/* On a device, the model finishes these instructions itself. */
static void loads_and_stores(uintptr_t address) {
  const uint64_t value = 0xF123456789ABCDEF, low_signed = 0xFFFFFFFF89ABCDEF;
  c_fsd(address, value);
  EXPECT_EQ(ld(address, 0), value);
  EXPECT_EQ(lw(address, 0), low_signed);
  EXPECT_EQ(lwu(address + 4, 0), 0xF1234567);
  EXPECT_EQ(load_to_zero(address, 0), 0);
  EXPECT_EQ(flw(address + 4, 0), 0xFFFFFFFFF1234567);
  EXPECT_EQ(fld(address, 0), value);
  EXPECT_EQ(c_lw(address, 0), low_signed);
  EXPECT_EQ(c_ld(address, 0), value);
  EXPECT_EQ(c_fld(address, 0), value);
  EXPECT_EQ(c_lwsp(address, 0), low_signed);
  EXPECT_EQ(c_fldsp(address, 0), value);
  EXPECT_EQ(c_sw(address, 0x700000006), 0x700000007);
  EXPECT_EQ(ld(address, 0), 0xF123456700000006);
}

static void narrow_and_misaligned_loads(void) {
  AT(uint8_t, BOARD_UART + 7) = 0x80;
  EXPECT_EQ(lb(BOARD_UART + 7, 0), -128);
  EXPECT_EQ(lbu(BOARD_UART + 7, 0), 128);
  static const uint64_t words[] = {0x0807060504030201, 0x09};
  EXPECT_EQ(ld((uintptr_t)words + 1, 0), 0x0908070605040302);
}

static void rewritten_code(void) {
  static volatile uint32_t code[2] = {0, 0x00008067}; /* ret */
  for (uint32_t number = 1; number < 4; ++number) {
    code[0] = number << 20 | 0x513; /* li a0, number */
    __asm__ volatile("fence.i" ::: "memory");
    EXPECT_EQ(((int (*)(void))(uintptr_t)code)(), number);
  }
}

#define AROUND_A_LOOP(counter) \
  "csrr t0, " counter "; 1: addi a0, a0, -1; bnez a0, 1b; csrr a0, " counter "; sub a0, a0, t0"
ROUTINE(instructions_of_loop, AROUND_A_LOOP("minstret"));
ROUTINE(cycles_of_loop, AROUND_A_LOOP("mcycle"));
ROUTINE(ticks_of_loop, AROUND_A_LOOP("time"));
ROUTINE(instructions_of_load, "csrr t0, minstret; ld a0, 0(a0); csrr a0, minstret; sub a0, a0, t0");

static void counters_and_identity(void) {
  EXPECT_EQ(instructions_of_loop(5000, 0), 10001);
  EXPECT_EQ(cycles_of_loop(5000, 0), 10001);
  EXPECT(ticks_of_loop(5000, 0) - 100 <= 1);
  EXPECT_EQ(instructions_of_load(DEADLINE, 0), 2);
  EXPECT_EQ(CSR("misa"), 0x800000000000112D);
  EXPECT_EQ(CSR("mhartid"), 0);
  CHANGE_CSR("csrw", "pmpaddr0", UINT64_MAX);
  EXPECT_EQ(CSR("pmpaddr0"), 0);
  CHANGE_CSR("csrw", "mscratch", 0xF0);
  CHANGE_CSR("csrs", "mscratch", 0x03);
  __asm__ volatile("csrci mscratch, 0x11");
  EXPECT_EQ(CSR("mscratch"), 0xE2);
}

int main(void) {
  integers();
  floating_point();
  EXPECT_EQ(short_arithmetic(2, 29), 0);
  EXPECT_EQ(short_arithmetic(2, 28), 9);
  static uint64_t in_ram;
  loads_and_stores((uintptr_t)&in_ram);
  loads_and_stores(DEADLINE);
  narrow_and_misaligned_loads();
  rewritten_code();
  counters_and_identity();
  return verdict();
}
