// Writes docs/instructions.md from the instruction table, and checks that the copy there is
// current.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>

#include "ptx_frontend/isa/lacking.h"
#include "ptx_frontend/isa/table.h"
#include "ptx_frontend/isa/words.h"

namespace heddle::test {
namespace {

using ptx::InstructionTable;
using ptx::split;

// The instructions of PTX ISA 9.1, each where the manual first has it.
constexpr std::pair<std::string_view, std::string_view> kManual[] = {
    {"Integer arithmetic",
     "add sub mul mad mul24 mad24 sad div rem abs neg min max popc clz bfind fns brev bfe bfi "
     "szext bmsk dp4a dp2a add.cc addc sub.cc subc mad.cc madc"},
    {"Floating point", "testp copysign fma rcp sqrt rsqrt sin cos lg2 ex2 tanh"},
    {"Comparison, logic and shifts", "set setp selp slct and or xor not cnot lop3 shf shl shr"},
    {"Data movement and conversion",
     "mov shfl shfl.sync prmt ld ld.global.nc ldu st st.async st.bulk multimem.ld_reduce "
     "multimem.st multimem.red prefetch prefetchu applypriority discard createpolicy isspacep cvta "
     "cvt cvt.pack mapa getctarank"},
    {"Asynchronous copies",
     "cp.async cp.async.commit_group cp.async.wait_group cp.async.wait_all "
     "cp.async.mbarrier.arrive cp.async.bulk cp.reduce.async.bulk cp.async.bulk.prefetch "
     "multimem.cp.async.bulk multimem.cp.reduce.async.bulk cp.async.bulk.tensor "
     "cp.reduce.async.bulk.tensor cp.async.bulk.prefetch.tensor cp.async.bulk.commit_group "
     "cp.async.bulk.wait_group tensormap.replace"},
    {"Textures and surfaces", "tex tld4 txq istypep suld sust sured suq"},
    {"Control flow and the stack", "bra brx.idx call ret exit stacksave stackrestore alloca"},
    {"Synchronisation",
     "bar barrier bar.warp.sync barrier.cluster membar fence atom red red.async vote vote.sync "
     "match.sync activemask redux.sync griddepcontrol elect.sync mbarrier.init mbarrier.inval "
     "mbarrier.expect_tx mbarrier.complete_tx mbarrier.arrive mbarrier.arrive_drop "
     "mbarrier.test_wait mbarrier.try_wait mbarrier.pending_count tensormap.cp_fenceproxy "
     "clusterlaunchcontrol.try_cancel clusterlaunchcontrol.query_cancel"},
    {"Matrices",
     "wmma.load wmma.store wmma.mma mma mma.sp ldmatrix stmatrix movmatrix wgmma.mma_async "
     "wgmma.mma_async.sp wgmma.fence wgmma.commit_group wgmma.wait_group tcgen05.alloc "
     "tcgen05.dealloc tcgen05.relinquish_alloc_permit tcgen05.ld tcgen05.st tcgen05.wait "
     "tcgen05.cp tcgen05.shift tcgen05.mma tcgen05.mma.sp tcgen05.mma.ws tcgen05.mma.ws.sp "
     "tcgen05.fence tcgen05.commit"},
    {"Video",
     "vadd vsub vabsdiff vmin vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 "
     "vset2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4"},
    {"Others", "brkpt nanosleep pmevent trap setmaxnreg"},
};

constexpr std::string_view kIntroduction = R"(# Instructions

Each instruction of PTX ISA 9.1, and whether Heddle runs it. One that has integer and floating-point
forms is listed once. The last column has the modifiers and forms of a supported instruction that
are refused by name; a modifier is listed once for each opcode. Accesses of more than 128 bits are
refused too. [PTX](ptx.md) says what Heddle does where the manual leaves a choice.

The test `InstructionPage.IsCurrent` generates this page from the instruction table.
)";

std::string describe(const InstructionTable::Form& form) {
  std::string text;
  for (const std::vector<std::string_view>& choices : form.required) {
    text +=
        fmt::format(fmt::runtime(choices.size() == 1 ? ".{}" : ".{{{}}}"), fmt::join(choices, ","));
  }
  return fmt::format("`{}` with {} operands", text, form.operands);
}

std::string line_for(std::string_view name, bool starts_opcode) {
  std::vector<std::string_view> modifiers = split(name, '.');
  const std::string_view opcode = modifiers.front();
  modifiers.erase(modifiers.begin());
  const std::vector<std::string_view> lacking = ptx::lacking_modifiers(opcode);

  bool runs = false;
  std::vector<std::string> exceptions;
  for (const std::string_view modifier : lacking)
    if (starts_opcode) exceptions.push_back(fmt::format("`.{}`", modifier));
  for (const InstructionTable::Form& form : InstructionTable::get().forms(opcode, modifiers)) {
    form.refused ? exceptions.push_back(describe(form)) : void(runs = true);
  }
  if (runs) return fmt::format("| `{}` | yes | {} |\n", name, fmt::join(exceptions, ", "));

  const auto is_lacking = [&](std::string_view modifier) {
    return ptx::contains(lacking, modifier);
  };
  EXPECT_TRUE(ptx::is_lacking_opcode(opcode) ||
              std::any_of(modifiers.begin(), modifiers.end(), is_lacking))
      << name << " would be called wrong, and not refused by name";
  return fmt::format("| `{}` | no |  |\n", name);
}

TEST(InstructionPage, IsCurrent) {
  std::string page(kIntroduction);
  std::set<std::string_view> listed;
  for (const auto& [title, names] : kManual) {
    page += fmt::format("\n## {}\n\n| Instruction | Supported | Except |\n|---|---|---|\n", title);
    for (const std::string_view name : split(names, ' ')) {
      page += line_for(name, listed.insert(split(name, '.').front()).second);
    }
  }
  for (const std::string_view opcode : InstructionTable::get().opcodes())
    EXPECT_TRUE(listed.contains(opcode)) << opcode;

  std::ofstream(HEDDLE_GENERATED_PAGE) << page;
  std::ostringstream current;
  current << std::ifstream(HEDDLE_INSTRUCTION_PAGE).rdbuf();
  EXPECT_TRUE(current.str() == page)
      << "copy " HEDDLE_GENERATED_PAGE " to " HEDDLE_INSTRUCTION_PAGE;
}

}  // namespace
}  // namespace heddle::test
