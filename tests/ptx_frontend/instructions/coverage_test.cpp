// What the other files leave out: opcodes that they do not run, and forms that must be refused.
#include <gmock/gmock.h>

#include "harness.h"
#include "ptx_frontend/errors.h"
#include "ptx_frontend/isa/table.h"
#include "tests/support/ptx_runner.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(InstructionCoverage, EveryOpcodeIsTested) {
  const std::set<std::string_view> tested_with_control_flow{"bra",       "brx", "call", "exit",
                                                            "nanosleep", "ret", "trap"};
  const std::set<std::string> tested = tested_opcodes();
  for (const std::string_view opcode : ptx::InstructionTable::get().opcodes()) {
    EXPECT_NE(tested.contains(std::string(opcode)), tested_with_control_flow.contains(opcode))
        << opcode;
  }
}

void run_alone(const std::string& instruction) {
  PtxRunner(
      {format(
          "{}.entry test() {{ .reg .pred %p, %q; .reg .b16 %h; .reg .b32 %r; .reg .b64 %l;\n{}; }}",
          kModuleHeader, instruction)})
      .run("test", {});
}

TEST(InstructionCoverage, FormsThatHeddleLacksAreRefusedByName) {
  for (const std::string instruction : {
           "add.f32x2 %l, %l, %l",
           "add.rn.f32.f16 %r, %h, %r",
           "fma.rn.f32.bf16 %r, %h, %h, %r",
           "fma.rn.oob.f16 %h, %h, %h, %h",
           "min.f32 %r, %r, %r, %r",
           "cvt.rn.satfinite.e4m3x2.f32 %h, %r, %r",
           "cvt.rs.f16x2.f32 %r, %r, %r, %r",
           "redux.sync.min.f32 %r, %r, -1",
           "ld.global.v8.b32 {%r, %r, %r, %r, %r, %r, %r, %r}, [%l]",
           "ld.global.v4.b64 {%l, %l, %l, %l}, [%l]",
           "atom.global.add.v2.f32 {%r, %r}, [%l], {%r, %r}",
           "vadd.u32.u32.u32 %r, %r, %r",
           // ptxas takes these, but the manual does not say what they do.
           "fma.rz.bf16 %h, %h, %h, %h",
           "rcp.rn.ftz.f64 %l, %l",
           "addc.u16 %h, %h, %h",
           "madc.lo.s16 %h, %h, %h, %h",
           "madc.hi.sat.s32 %r, %r, %r, %r",
       }) {
    EXPECT_THAT(
        [&] { run_alone(instruction); },
        ThrowsMessage<ptx::Unsupported>(HasSubstr(instruction.substr(0, instruction.find(' ')))));
  }
}

// ptxas refuses each of these too.
TEST(InstructionCoverage, WrongFormsAreErrorsWithTheirCause) {
  for (const auto& wrong : std::vector<std::pair<std::string, std::string>>{
           {"cvt.rn.sat.bf16.f32 %h, %r", "'.sat' does not apply"},
           {"cvt.rzi.sat.s32.bf16 %r, %h", "'.sat' does not apply"},
           {"cvt.sat.s32.s16 %r, %h", "'.sat' is not allowed"},
           {"cvt.rn.ftz.f64.s32 %l, %r", "'.ftz' needs"},
           {"cvt.rn.bf16.bf16 %h, %h", "cannot take a rounding"},
           {"cvt.rn.f64.f32 %l, %r", "cannot take a rounding"},
           {"cvt.f32.f64 %r, %l", "needs a rounding"},
           {"cvt.rni.f32.f64 %r, %l", "the same type"},
           {"set.eq.ftz.bf16.f32 %h, %r, %r", "'.ftz' does not apply"},
           {"set.eq.ftz.f16.s32 %h, %r, %r", "'.ftz' does not apply"},
           {"setp.eq.f16 %p|%q, %h, %h", "only one predicate"},
           {"setp.lt.b32 %p, %r, %r", "does not compare"},
           {"setp.lo.s32 %p, %r, %r", "does not compare"},
           {"setp.ltu.u32 %p, %r, %r", "does not compare"},
           {"setp.eq.and.u32 %p, %r, %r", "go together"},
           {"min.xorsign.f32 %r, %r, %r", "go together"},
       }) {
    EXPECT_THAT([&] { run_alone(wrong.first); },
                ThrowsMessage<ptx::PtxError>(HasSubstr(wrong.second)))
        << wrong.first;
  }
}

}  // namespace
}  // namespace heddle::test
