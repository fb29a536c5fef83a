#include "ptx_frontend/exec/fault_text.h"

#include <fmt/format.h>

namespace heddle::ptx {

std::string_view name_of(FaultKind kind) {
  constexpr std::array<std::string_view, 10> kNames = {"illegal address",
                                                       "misaligned address",
                                                       "invalid address space",
                                                       "bus error",
                                                       "trap",
                                                       "assertion failed",
                                                       "stack overflow",
                                                       "deadlock",
                                                       "illegal instruction",
                                                       "invalid program counter"};
  return kNames[static_cast<size_t>(kind)];
}

std::string describe(const Kernel& kernel) { return "kernel " + demangled(kernel.name); }

std::string describe_thread(const Context& context, unsigned lane) {
  const Dim3 block = coordinates(context.placement->block, context.launch->grid);
  const Dim3 thread = coordinates(context.warp_index * kLanes + lane, context.launch->block);
  return fmt::format("block ({}), thread ({})", fmt::join(block, ","), fmt::join(thread, ","));
}

const FunctionCode& function_of(const Code& code, const Op& op) {
  auto function = code.functions.rbegin();
  while (&code.ops[function->entry] > &op) ++function;
  return *function;
}

std::string describe_place(const Code& code, const FunctionCode& function, const Op& op) {
  const Origin& origin = code.origins[&op - code.ops.data()];
  const SourceNames& names = *function.names;
  const auto known = [&](SourceLine line) {
    return line.line != 0 && names.source_files.contains(line.file);
  };
  const auto text = [&](SourceLine line) {
    return fmt::format("{}:{}", names.source_files.at(line.file), line.line);
  };
  if (!known(origin.innermost)) {
    return known(origin.outermost) ? text(origin.outermost)
                                   : fmt::format("{}:{}", names.ptx_file, origin.position.line);
  }
  if (origin.outermost == origin.innermost || !known(origin.outermost)) {
    return text(origin.innermost);
  }
  return text(origin.innermost) + ", inlined at " + text(origin.outermost);
}

}  // namespace heddle::ptx
