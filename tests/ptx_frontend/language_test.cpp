#include <bit>

#include "tests/support/kernel_text.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string error_in(const std::vector<std::string>& modules) {
  return message_of<ptx::PtxError>([&] { PtxRunner runner(modules); });
}

TEST(Constants, FollowTheManualsRules) {
  const std::pair<const char*, uint32_t> cases[] = {
      {"0x1F", 31},
      {"017", 15},
      {"0b101", 5},
      {"42U", 42},
      {"WARP_SZ * 2", 64},
      {"1 + 2 * 3 << 1", 14},
      {"(1 + 2) * 3", 9},
      {"10 - 3 - 2", 5},
      {"-7 / 2", -3},
      {"7%4", 3},
      {"-1 % 10", 5},  // The remainder is unsigned: (2^64 - 1) mod 10.
      {"-8 >> 1", -4},
      {"(.u64)-8 >> 60", 15},
      {"~0 >> 63", 1},
      {"(.s64)~0 >> 63", -1},
      {"-1 < 1", 1},
      {"-1 < 1U", 0},
      {"!5 + !0", 1},
      {"6 & 3 | 8 ^ 1", 11},
      {"2 && 0 || 3 == 3", 1},
      {"0 ? 1 : 0 ? 2 : 3", 3},
      {"1.5 < 2.5e0", 1},
      {"0xFFFFFFFFFFFFFFFF > 0", 1}};
  for (const auto& [text, value] : cases) {
    EXPECT_EQ(value_of(std::string("mov.u32 %result, ") + text + ";"), value) << text;
  }
  const std::pair<const char*, float> reals[] = {{"1.5", 1.5F},
                                                 {".25", 0.25F},
                                                 {"2.", 2},
                                                 {"1e-2", 0.01F},
                                                 {"1.0 / 3.0", 1.0F / 3},
                                                 {"0f40490FDB", 3.14159274F},
                                                 {"-0F3F800000", -1},
                                                 {"0d4004000000000000", 2.5F}};
  for (const auto& [text, value] : reals) {
    EXPECT_EQ(value_of(std::string("mov.f32 %result, ") + text + ";"),
              std::bit_cast<uint32_t>(value))
        << text;
  }
}

TEST(Initialisers, FillNestedAndIncompleteArrays) {
  const std::string data =
      ".global .u32 a[2][3] = {{1, 2}, {4}}; .const .u16 b[] = {7, 8, 9};"
      ".global .v2 .f32 v = {1.0, 2.0}; .global .u32 n<2>;";
  EXPECT_EQ(value_of("ld.global.u32 %result, [a + 4];", data), 2);
  EXPECT_EQ(value_of("ld.global.u32 %result, [a + 8];", data), 0);
  EXPECT_EQ(value_of("ld.global.u32 %result, a[3];", data), 4);
  EXPECT_EQ(value_of("mov.u32 %r2, 3; ld.const.u16 %result, b[%r2 - 1];", data), 9);
  EXPECT_EQ(value_of("ld.u16 %result, [b + 2];", data), 8);
  EXPECT_EQ(value_of("ld.global.f32 %result, [v + 4];", data), 0x40000000);
  EXPECT_EQ(
      value_of("st.global.u32 [n0], 5; st.global.u32 [n1], 6; ld.global.u32 %result, [n0];", data),
      5);
}

TEST(Initialisers, HoldAddresses) {
  const std::string data =
      ".const .u32 c[2] = {11, 22}; .global .u32 g[2] = {33, 44};"
      ".global .u64 p[3] = {generic(c) + 4, g + 4, c};"
      ".global .align 8 .u8 bytes[] = {0xFF(g), 0xFF00(g), 0xFF0000(g), 0xFF000000(g), "
      "0xFF00000000(g),"
      " 0xFF0000000000(g), 0xFF000000000000(g), 0xFF00000000000000(g), 0xFF00(0x1200 + 0x34)};";
  EXPECT_EQ(value_of("ld.global.u64 %l0, [p]; ld.u32 %result, [%l0];", data), 22);
  EXPECT_EQ(value_of("ld.global.u64 %l0, [p+8]; ld.global.u32 %result, [%l0];", data), 44);
  EXPECT_EQ(value_of("ld.global.u64 %l0, [p+16]; ld.const.u32 %result, [%l0];", data), 11);
  EXPECT_EQ(value_of("ld.global.u64 %l0, [bytes]; ld.global.u32 %result, [%l0];", data), 33);
  EXPECT_EQ(value_of("ld.global.u8 %result, [bytes+8];", data), 0x12);
}

TEST(Initialisers, InAFunctionSeeItsVariablesFirst) {
  EXPECT_EQ(value_of(".global .u32 g = 2; .global .u64 p = g;"
                     "ld.global.u64 %l0, [p]; ld.global.u32 %result, [%l0];",
                     ".global .u32 g = 1;"),
            2);
}

TEST(Declarations, TakeWhatPtxasTakes) {
  EXPECT_EQ(value_of("ld.global.u32 %result, [g];", ".global .b32 g = 1.5;"), 0x3FC00000);
  EXPECT_EQ(value_of(".local .b8 a; .align 8 .local .b8 b; mov.u32 %result, b;"), 8);
  EXPECT_EQ(value_of("ld.global.u32 %result, [m];", ".attribute(.managed) .global .u32 m = 4;"), 4);
  EXPECT_EQ(value_of("st.shared.u32 [a+4], 5; st.shared.u32 [b], 6; ld.shared.u32 %result, [a+4];",
                     ".extern .shared .u32 a[2], b;"),
            5);
}

TEST(Registers, MayHaveAnOffset) {
  EXPECT_EQ(value_of("mov.u32 %r2, 10; add.u32 %result, %r2+4, %r2+-1;"), 23);
}

// A packed structure of a byte, a .u64, a .u16 and a .u32, as nvcc passes it.
TEST(Parameters, MayBeMisaligned) {
  const std::string caller = R"(
    .param .b8 a[15]; .param .b8 b[15];
    st.param.b64 [a+1], 0x0807060504030201; st.param.b8 a[0], 0x40;
    st.param.b32 [a+11], 0x0E0D0C0B; st.param.b16 [a+9], 0x0A09;
    call (b), copy, (a);)";
  // A parameter whose address is taken lives in local memory.
  for (const std::string escape : {"", "mov.u64 w, in; mov.u64 w, to;"}) {
    const std::string copy =
        ".func (.param .b8 to[15]) copy(.param .b8 in[15]) { .reg .b64 w; .reg .b32 x; " + escape +
        "ld.param.b64 w, [in+7]; st.param.b64 [to+7], w; ld.param.b32 x, [in+1];"
        "st.param.b32 [to+1], x; ld.param.u16 x, [in+5]; st.param.b16 [to+5], x;"
        "ld.param.u8 x, [in]; st.param.b8 [to], x; }";
    const std::pair<const char*, uint32_t> cases[] = {
        {"u32 %result, [b]", 0x03020140},   {"u32 %result, [b+4]", 0x07060504},
        {"u32 %result, [b+6]", 0x09080706}, {"u32 %result, [b+11]", 0x0E0D0C0B},
        {"u16 %result, [b+7]", 0x0807},     {"u8 %result, b[14]", 0x0E}};
    for (const auto& [load, value] : cases) {
      EXPECT_EQ(value_of(caller + "ld.param." + load + ";", copy), value) << escape << load;
    }
  }
  EXPECT_EQ(value_of("ld.param.u32 %r2, [out+1]; shr.u64 %l0, %out, 8; cvt.u32.u64 %r3, %l0;"
                     "set.eq.u32.u32 %result, %r2, %r3;"),
            ~0U);
}

TEST(Scopes, HideRegistersAndLabels) {
  EXPECT_EQ(value_of(R"(
    mov.u32 %r2, 1;
    { .reg .b32 %r2; mov.u32 %r2, 20; bra done; trap; done: add.u32 %result, %result, %r2; }
    { bra done; trap; done: { .reg .b32 t<3>; mov.u32 t2, 300; add.u32 %result, %result, t2; } }
    add.u32 %result, %result, %r2;)"),
            321);
}

TEST(Registers, MayBeVectors) {
  EXPECT_EQ(value_of(R"(
    .reg .v4 .u32 v; .reg .v2 .u32 w;
    mov.v4.u32 v, {1, 2, 3, 4};
    mov.v2.u32 w, {v.w, v.g};
    mov.v2.u32 {w.y, w.x}, w;
    mad.lo.u32 %result, w.x, 10, w.y;)"),
            24);
}

TEST(Directives, AreAllRead) {
  const std::string module = R"(
    #line 3 "x.ptx"
    .version 8.0 .target sm_90a, texmode_independent, debug .address_size 64
    .pragma "nounroll";
    .global .attribute(.managed) .u32 m = 3;
    .global .texref picture; .global .samplerref sampler = { filter_mode = nearest };
    .func (.reg .u32 r) seven() .abi_preserve 4 { mov.u32 r, 7; }
    .func (.reg .u32 r) other(); .alias other, seven;
    .func never() .noreturn { trap; }
    .entry k(.param .u64 .ptr.global.align 16 out) .maxntid 64, 1, 1 .minnctapersm 2 .maxnreg 32 {
      .reg .u32 a, b; .reg .u64 p;
      .loc 1 5 2
      call (a), other;
    start:
      .loc 2 9 1, function_name $name + 2, inlined_at 1 5 2
      ld.global.u32 b, [m]; add.u32 a, a, b; ld.param.u64 p, [out]; st.global.u32 [p], a;
    }
    .file 1 "a.cu", 1700000000, 120 .file 2 "b.h"
    @@DWARF .byte 0x01, 0x02
    .section .debug_str { $name: .b8 95, 0 .b32 .debug_abbrev .b64 start+4 })";
  EXPECT_EQ(run_modules({module}, {.block = {1, 1, 1}}).results[0], 10);
}

TEST(Directives, NameFilesWithEscapes) {
  EXPECT_THAT(message_of<ptx::KernelFault>(
                  [] { value_of(".loc 1 7 1 trap;", R"(.file 1 "C:\\d\303\251\new \"a\".cu")"); }),
              HasSubstr("C:\\d\xC3\xA9\\new \"a\".cu:7"));
}

TEST(Files, MayBeSavedInAnyWay) {
  const std::string clean = kernel_text(
      "mov.u32 %result, 5; // f\xC3\xBCnf\n/* \xE4\xBA\x94\n */\tadd.u32\t%result,%result,1;");
  std::string crlf;
  std::string cr;
  for (const char c : clean) {
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
    cr += c == '\n' ? '\r' : c;
  }
  for (const std::string& text :
       {crlf, cr, "\xEF\xBB\xBF" + crlf, clean.substr(0, clean.size() - 1), clean + '\0',
        "\n\n" + clean}) {
    EXPECT_EQ(run_modules({text}).results[0], 6);
  }
  EXPECT_THAT(error_in({std::string("\xFF\xFE.\0v\0", 6)}), HasSubstr("UTF-16"));
  EXPECT_THAT(error_in({"\xEF\xBB\xBF.version 8.0\r\n.target sm_80\r\n  ?"}),
              StartsWith("a.ptx:3:3: "));
}

TEST(WrongPtx, IsRefusedWithItsPlaceAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"frob.u32 %r0;", "6:1: unknown instruction 'frob.u32'"},
      {"add.u32 %r0, %r1, %r9;", "6:19: '%r9' is not declared"},
      {"add.u32 %r0, %r01, 1;", "6:14: '%r01' is not declared"},
      {"add.u32 %r0, %l0, 1;", "6:14: '%l0' is .b64, but 'add.u32' needs .u32 here"},
      {"add.u32 %r0, %f0, 1;", "6:14: '%f0' is .f32, but 'add.u32' needs .u32 here"},
      {"add.u32 %r0, %r1;", "6:1: 'add.u32' takes 3 operands, not 2"},
      {"add.u32 %r0, %r1, 1.5;", "6:19: a floating-point constant cannot be a .u32 operand"},
      {"add.f32 %f0, %f1, 1;", "6:19: an integer constant cannot be a .f32 operand"},
      {"add.u33 %r0, %r1, 1;", "6:1: 'add' does not take '.u33'"},
      {"mul.u32 %r0, %r1, 1;", "6:1: 'mul.u32' is not a form of 'mul'"},
      {"add.u32 5, %r1, 1;", "6:9: the destination must be a register"},
      {"mov.u32 %tid.x, 1;", "6:9: '%tid' is read-only"},
      {"mov.u32 %r0, %tid;", "6:14: '%tid' needs .x, .y or .z"},
      {"@%r0 exit;", "6:2: '%r0' is .b32, but 'exit' needs .pred here"},
      {"bra nowhere;", "6:5: 'nowhere' is not a label"},
      {"{ inner: } bra inner;", "6:16: 'inner' is not a label"},
      {"bra 4;", "6:5: expected a label"},
      {"brx.idx %r0, 4;", "6:14: expected a .branchtargets list"},
      {"a: bra a+4;", "6:8: expected a label"},
      {".reg .b32 x1, x<3>;", "6:15: 'x' is declared twice"},
      {".local .b32 x[];", "6:13: 'x' needs a size"},
      {".local .b32 x; mov.u64 %l0, -x;", "6:29: the address of 'x' takes no sign"},
      {".shared .u32 s; add.u32 %r0, s, 1;", "6:30: 's' is not a register"},
      {"add.u32 %r0, %tid.x, 1;", "6:14: only mov and cvt can read '%tid'"},
      {"ld.global.u32 %r0, [%r1];", "6:20: '%r1' has 32 bits, but a global address needs 64"},
      {"a: a:", "6:4: 'a' is declared twice"},
      {".reg .b32 x, x;", "6:14: 'x' is declared twice"},
      {"mov.u32 %r0, 1 mov.u32 %r1, 2;", "6:16: expected ',' or ';', found 'mov'"},
      {"mov.u32 %r0, 1 / 0;", "6:16: division by zero"},
      {"mov.u32 %r0, 09;", "6:14: '09' is not a number"},
      {"mov.u64 %l0, 18446744073709551616;", "6:14: '18446744073709551616' is not a number"},
      {"ld.global.u32 %r0, %l0;", "6:20: expected an address"},
      {"ld.global.v2.u32 {%r0}, [%l0];", "6:18: expected a vector of 2"},
      {".shared .u32 s; ld.global.u32 %r0, [s];", "6:36: 's' is in .shared space, not .global"},
      {"st.param.u64 [out], %l0;", "6:14: a kernel's parameters are read-only"},
      {"st.const.u32 [%l0], 1;", "6:1: 'st' does not take '.const'"},
      {"cvt.f32.f64 %f0, %l0;", "6:1: converting .f64 to .f32 needs a rounding modifier"},
      {"bar.sync 16;", "6:10: barriers are numbered 0 to 15"},
      {".shared .u32 s = 1;", "6:14: only .global and .const variables can have initial values"},
      {".global .u32 g[1] = {1, 2};", "6:25: too many initial values for 'g'"},
      {".local .align 3 .b8 x;", "6:15: an alignment must be a power of two"},
      {"/* open", "6:1: this comment never ends"},
      {"#define N 4", "6:1: preprocessor directives are not expanded"},
      {"mov.u32 %r0, \xE2\x88\x92"
       "1;",
       "6:14: unexpected byte 0xE2"}};
  for (const auto& [body, message] : cases) {
    EXPECT_THAT(error_in({kernel_text(body)}), StartsWith(std::string("a.ptx:") + message)) << body;
  }
  EXPECT_THAT(error_in({""}), StartsWith("a.ptx:1:1: expected '.version'"));
  EXPECT_THAT(error_in({".version 8.0\n.target gfx90"}), StartsWith("a.ptx:2:9: unknown target"));
}

TEST(WrongPtx, PastALimitIsRefusedAtOnce) {
  const size_t many = 100'000;
  EXPECT_THAT(error_in({kernel_text(std::string(many, '{'))}), HasSubstr("nested more than 256"));
  EXPECT_THAT(error_in({kernel_text("mov.u32 %r0, " + std::string(many, '('))}),
              HasSubstr("nested more than 256"));
  EXPECT_THAT(error_in({kernel_text("mov.u32 %r0, " + std::string(many, '-'))}),
              HasSubstr("nested more than 256"));
  EXPECT_THAT(error_in({kernel_text(".reg .b32 x<4000000000>;")}),
              HasSubstr("at most 4194304 registers"));
  EXPECT_THAT(error_in({kernel_text(".local .b8 x[600000];")}), HasSubstr("512 KiB"));
  EXPECT_THAT(error_in({kernel_text("", ".global .u64 x[1 << 40][1 << 40];")}), HasSubstr("1 TiB"));
}

TEST(LackingPtx, IsRefusedByNameAndStopsOnlyItsKernel) {
  const std::pair<const char*, const char*> cases[] = {
      {"tex.1d.v4.s32.s32 {a, a, a, a}, [p, p, {a}];",
       "sampler or surface reference is not supported"},
      {"tex.1d.v4.f32.f32 {a, a, a, a}, [p, {a}], a;", "a depth comparison is not supported"},
      {"barrier.cluster.arrive;", "'barrier.cluster.arrive'"},
      {"mov.u32 a, %clusterid.x;", "'%clusterid'"},
      {"call (p), cudaGetParameterBuffer, (p);",
       "dynamic parallelism needs NVIDIA's device runtime"},
      {"call absent;", "'absent', which no module defines"},
      {"call lacking;", "'wgmma.fence.sync.aligned'"},
      {"ld.global.u32 a, [elsewhere];", "'elsewhere', which no module defines"}};
  for (const auto& [body, message] : cases) {
    PtxRunner runner({kernel_text(
        "mov.u32 %result, 9;",
        std::string(".extern .func (.param .b64 r) cudaGetParameterBuffer(.param .b64 n);"
                    ".extern .func absent();"
                    ".extern .global .u32 elsewhere; .func lacking() { wgmma.fence.sync.aligned; }"
                    ".entry other() { .reg .b32 a; .reg .b64 p; ") +
            body + " }")});
    EXPECT_THAT(message_of<ptx::Unsupported>([&] { runner.run("other", {}); }),
                testing::AllOf(StartsWith("a.ptx:4:"), HasSubstr(message)));
    const uint64_t out = runner.allocate(128);
    runner.run("k", {out});
    EXPECT_EQ(runner.download<uint32_t>(out, 1)[0], 9);
  }
  EXPECT_THAT(error_in({kernel_text("barrier.cluster.wait;\nfrob;")}),
              HasSubstr("7:1: unknown instruction"));
}

TEST(Linking, BindsExternsAndKeepsStaticsApart) {
  const std::string user = kernel_text(
      "call (%r2), get; ld.global.u32 %r3, [shared_value]; ld.global.u32 %r4, [own];"
      "call (%r5), choice; add.u32 %r2, %r2, %r3; add.u32 %r4, %r4, %r5; add.u32 %result, %r2, "
      "%r4;",
      ".extern .func (.reg .u32 r) get(); .extern .global .u32 shared_value; .global .u32 own = 1;"
      ".weak .func (.reg .u32 r) choice() { mov.u32 r, 9000; }");
  const std::string library = std::string(kHeader) +
                              ".visible .global .u32 shared_value = 20; .global .u32 own = 300;\n"
                              ".visible .func (.reg .u32 r) get() { ld.global.u32 r, [own]; }\n"
                              ".visible .func (.reg .u32 r) choice() { mov.u32 r, 4000; }";
  EXPECT_EQ(run_modules({user, library}).results[0], 4321);
  EXPECT_EQ(run_modules({library, user}).results[0], 4321);
  EXPECT_EQ(error_in({library, library}), "b.ptx:4:23: 'shared_value' is defined twice");
}

TEST(SpecialRegisters, DescribeTheLaunch) {
  const RunShape shape = {{2, 3, 2}, {5, 4, 3}, 100};
  const auto each = [&](const std::string& name) {
    const std::string module = std::string(kHeader) + R"(.entry k(.param .u64 out) {
      .reg .u32 a, b, c, x, y, z, i; .reg .u64 p;
      mov.v4.u32 {a, b, c, _}, %ctaid; mov.v4.u32 {x, y, z, _}, %tid;
      mad.lo.u32 i, c, 3, b; mad.lo.u32 i, i, 2, a; mad.lo.u32 i, i, 3, z;
      mad.lo.u32 i, i, 4, y; mad.lo.u32 i, i, 5, x;
      ld.param.u64 p, [out]; mad.wide.u32 p, i, 4, p; mov.u32 a, )" +
                               name + "; st.u32 [p], a; }";
    return run_modules({module}, shape).results;
  };
  const auto lane = [](uint32_t i) { return i % 60 % 32; };
  const std::pair<const char*, std::function<uint32_t(uint32_t)>> cases[] = {
      {"%tid.y", [](uint32_t i) { return i / 5 % 4; }},
      {"%ctaid.z", [](uint32_t i) { return i / 360; }},
      {"%ntid.z", [](uint32_t) { return 3; }},
      {"%nctaid.y", [](uint32_t) { return 3; }},
      {"%laneid", lane},
      {"%warpid", [](uint32_t i) { return i % 60 / 32; }},
      {"%lanemask_eq", [&](uint32_t i) { return 1U << lane(i); }},
      {"%lanemask_lt", [&](uint32_t i) { return (1U << lane(i)) - 1; }},
      {"%lanemask_le", [&](uint32_t i) { return (2U << lane(i)) - 1; }},
      {"%lanemask_ge", [&](uint32_t i) { return ~0U << lane(i); }},
      {"%lanemask_gt", [&](uint32_t i) { return ~1U << lane(i); }},
      {"%dynamic_smem_size", [](uint32_t) { return 100; }}};
  for (const auto& [name, value] : cases) EXPECT_EQ(each(name), tabulate(720, value)) << name;
}

// Cooperative groups count on 288 bytes of zeros there.
TEST(SpecialRegisters, PointAtReservedSharedMemoryThatIsNotTheKernels) {
  const Outcome outcome = run_body(R"(
    .shared .u32 own[128];
    mov.u32 %r2, own; mad.lo.u32 %r2, %r1, 4, %r2; st.shared.u32 [%r2], 1000; bar.sync 0;
    mov.u32 %r3, %reserved_smem_offset_1; red.shared.add.u32 [%r3+284], 1; bar.sync 0;
    ld.shared.u32 %r3, [%r3+284]; ld.shared.u32 %r2, [%r2]; add.u32 %result, %r2, %r3;)",
                                   "", {{2, 1, 1}, {128, 1, 1}});
  EXPECT_THAT(outcome.results, testing::Each(1128));
}

TEST(SpecialRegisters, ClocksAdvanceSoThatADelayLoopEnds) {
  PtxRunner runner({kernel_text(R"(
    mov.u64 %l0, %clock64; mov.u64 %l2, %globaltimer;
    again: mov.u64 %l1, %clock64; sub.u64 %l1, %l1, %l0; setp.lt.u64 %p0, %l1, 1000; @%p0 bra again;
    nanosleep.u32 5000;
    mov.u64 %l3, %globaltimer; sub.u64 %l3, %l3, %l2; cvt.u32.u64 %result, %l3;)")});
  const uint64_t out = runner.allocate(128);
  runner.run("k", {out});
  // The runner's clock is 1 GHz.
  EXPECT_THAT(runner.download<uint32_t>(out, 1)[0],
              testing::AllOf(testing::Ge(6000), testing::Lt(6100)));
}

}  // namespace
}  // namespace heddle::test
