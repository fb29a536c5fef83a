#include <fmt/core.h>

#include <bit>

#include "ptx_frontend/exec/context.h"
#include "ptx_frontend/exec/heap.h"
#include "ptx_frontend/exec/system_calls.h"
#include "ptx_frontend/isa/passing.h"
#include "ptx_frontend/isa/primitives.h"
#include "ptx_frontend/isa/table.h"

namespace heddle::ptx {
namespace {

using ast::Operand;

ir::Instruction& emit_flow(Decoder& d, Flow flow, Values results = {}, Values sources = {}) {
  ir::Instruction& instruction = d.emit(nullptr, std::move(results), std::move(sources));
  instruction.flow = flow;
  instruction.role = ir::Role::kOpaque;
  return instruction;
}

Binding named(const Decoder& d, std::string_view name, Position position, Binding::Kind kind,
              std::string_view what) {
  const std::optional<Binding> binding = d.builder().find(name);
  if (!binding || binding->kind != kind) {
    d.builder().fail(position, name.empty() ? fmt::format("expected {}", what)
                                            : fmt::format("'{}' is not {}", name, what));
  }
  return *binding;
}

uint32_t label(const Decoder& d, std::string_view name, Position position) {
  return named(d, name, position, Binding::kLabel, "a label in this scope").index;
}

void decode_branch_table(Decoder& d) {
  const ast::TargetList& list =
      *named(d, d[1].name, d[1].position, Binding::kTargets, "a .branchtargets list").targets;
  if (list.kind != ast::TargetList::kLabels) d.fail(d[1], "expected a .branchtargets list");
  ir::Instruction& branch = emit_flow(d, Flow::kBranchTable, {}, {d.source(d[0], Type::kU32)});
  for (const ast::Name& target : list.targets)
    branch.targets.push_back(label(d, target.text, target.position));
}

const ast::Signature& signature_of(const Decoder& d, const Binding& function) {
  return d.builder().symbols.functions[function.index].declaration->signature;
}

// From a prototype, a .calltargets list or a table of functions.
const ast::Signature& indirect_signature(const Decoder& d, const Operand& operand) {
  const Binding binding = d.binding(operand);
  std::optional<ast::Name> example;
  if (binding.kind == Binding::kTargets) {
    if (binding.targets->kind == ast::TargetList::kPrototype) return binding.targets->prototype;
    if (!binding.targets->targets.empty()) example = binding.targets->targets.front();
  } else if (binding.kind == Binding::kVariable && !binding.declaration->relocations.empty()) {
    example = binding.declaration->relocations.front().symbol;
  }
  if (!example) d.fail(operand, "expected a prototype or a list of functions");
  return signature_of(d,
                      named(d, example->text, example->position, Binding::kFunction, "a function"));
}

[[noreturn]] void refuse_call(const Decoder& d, const Operand& callee) {
  const std::string_view name = callee.name;
  const auto mentions = [name](std::string_view part) { return name.find(part) != name.npos; };
  if (name.starts_with("__cudaCDP") || name.starts_with("__cuda_syscall_cnp") ||
      mentions("LaunchDevice") || mentions("GetParameterBuffer")) {
    d.builder().refuse(callee.position,
                       fmt::format("dynamic parallelism needs NVIDIA's device runtime, which works "
                                   "only with their driver, so calling '{}'",
                                   name));
  }
  const bool is_system = name.starts_with("__cuda") || name.starts_with("cuda");
  d.builder().refuse(callee.position,
                     is_system ? fmt::format("calling '{}' from a kernel", name)
                               : fmt::format("calling '{}', which no module defines,", name));
}

void emit_system_call(Decoder& d, const Operand& callee, const Values& results,
                      const Values& words) {
  const auto address = [&](size_t word) {
    return d.step(join_handler(d.target()), Storage::kWide, {words[word], words[word + 1]});
  };
  if (callee.name == "vprintf" && words.size() == 4 && results.size() <= 1) {
    d.emit(&system_vprintf, {results.empty() ? d.temporary(Storage::kWord) : results[0]},
           {address(0), address(2)});
  } else if (callee.name == "__assertfail" && words.size() == 9) {
    d.emit(&system_assert_fail, {}, {address(0), address(2), words[4], address(5)});
  } else if (callee.name == "free" && words.size() == 2 && results.empty()) {
    d.emit(&system_free, {}, {address(0)});
  } else if (const bool aligns = callee.name == "__cuda_syscall_aligned_malloc";
             (aligns || callee.name == "malloc") && words.size() == (aligns ? 4 : 2) &&
             results.size() == 2) {
    d.builder().function.uses_heap = true;
    const Value block = d.temporary(Storage::kWide);
    d.emit(&system_malloc, {block},
           {address(0), aligns ? address(2) : d.immediate(Storage::kWide, 1)})
        .role = ir::Role::kSystemCall;
    const Values halves = resize(d, {block}, 8, 4);
    for (size_t i = 0; i < 2; ++i) d.emit_move(results[i], halves[i]);
    return;
  } else {
    refuse_call(d, callee);
  }
  d.last().role = ir::Role::kSystemCall;
}

void decode_call(Decoder& d) {
  size_t next = 0;
  const auto take_list = [&]() -> std::vector<Operand> {
    if (next == d.operand_count() || d[next].kind != Operand::kList) return {};
    return d[next++].children;
  };
  const std::vector<Operand> results = take_list();
  if (next == d.operand_count()) d.fail("a call needs a function");
  const Operand& callee = d[next++];
  const std::vector<Operand> arguments = take_list();
  const Binding binding = d.binding(callee);
  const bool indirect = binding.kind != Binding::kFunction;
  if (d.operand_count() != next + (indirect ? 1 : 0)) {
    d.fail(indirect ? "an indirect call ends with a prototype or a list of functions"
                    : "a direct call ends with its arguments");
  }
  const ast::Signature& signature =
      indirect ? indirect_signature(d, d[next]) : signature_of(d, binding);
  const bool omits_last = arguments.size() + 1 == signature.parameters.size() &&
                          is_unsized(signature.parameters.back());
  if ((arguments.size() != signature.parameters.size() && !omits_last) ||
      results.size() != signature.results.size()) {
    d.fail(callee, fmt::format("'{}' takes {} arguments and gives {} results, not {} and {}",
                               callee.name, signature.parameters.size(), signature.results.size(),
                               arguments.size(), results.size()));
  }

  Values words;
  if (indirect) words.push_back(d.wide_address(callee));
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ast::Variable& formal = signature.parameters[i];
    const Values more = is_unsized(formal) ? unsized_argument_words(d, arguments[i], formal)
                                           : argument_words(d, arguments[i], formal);
    words.insert(words.end(), more.begin(), more.end());
  }
  if (omits_last) words.insert(words.end(), word_count(signature.parameters.back()), d.word(0));
  std::vector<Values> returned;
  Values all_returned;
  for (size_t i = 0; i < results.size(); ++i) {
    returned.push_back(result_words(d, results[i], signature.results[i]));
    all_returned.insert(all_returned.end(), returned.back().begin(), returned.back().end());
  }

  const FunctionSymbol* const function =
      indirect ? nullptr : &d.builder().symbols.functions[binding.index];
  if (function != nullptr && function->declaration->is_kernel)
    d.fail(callee, "a kernel cannot be called");
  if (function != nullptr && !function->is_defined) {
    emit_system_call(d, callee, all_returned, words);
  } else {
    emit_flow(d, Flow::kCall, all_returned, words).callee = indirect ? ir::kNone : binding.index;
  }
  for (size_t i = 0; i < results.size(); ++i)
    finish_result(d, results[i], signature.results[i], returned[i]);
}

void trap(const Op& /*op*/, Context& /*context*/, LaneMask lanes) {
  throw LaneFault{FaultKind::kTrap, static_cast<unsigned>(std::countr_zero(lanes)), 0,
                  "the thread executed 'trap'"};
}

void breakpoint(const Op& /*op*/, Context& /*context*/, LaneMask lanes) {
  throw LaneFault{FaultKind::kTrap, static_cast<unsigned>(std::countr_zero(lanes)), 0,
                  "the thread executed 'brkpt', and no debugger is attached"};
}

}  // namespace

void add_control_rows(InstructionTable& table) {
  constexpr Unit kUnit = Unit::kControl;
  table.add("bra {uni}", "label", kUnit, [](Decoder& d) {
    if (d[0].kind != Operand::kName || d[0].offset != 0 || d[0].negated || d[0].minus ||
        !d[0].component.empty()) {
      d.fail(d[0], "expected a label");
    }
    emit_flow(d, Flow::kBranch).targets = {label(d, d[0].name, d[0].position)};
  });
  table.add("brx idx {uni}", "index list", kUnit, decode_branch_table);
  table.add("call {uni}", "results? function arguments? prototype?", kUnit, decode_call);
  table.add("ret {uni}", "", kUnit, emit_return);
  table.add("exit", "", kUnit, [](Decoder& d) { emit_flow(d, Flow::kExit); });
  table.add("trap", "", kUnit, [](Decoder& d) { d.emit(&trap, {}, {}).role = ir::Role::kOpaque; });
  table.add("brkpt", "", kUnit,
            [](Decoder& d) { d.emit(&breakpoint, {}, {}).role = ir::Role::kOpaque; });
  table.add("nanosleep u32", "t", kUnit,
            [](Decoder& d) { emit_flow(d, Flow::kSleep, {}, {d.source(d[0], Type::kU32)}); });
}

}  // namespace heddle::ptx
