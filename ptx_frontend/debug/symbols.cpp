#include "ptx_frontend/debug/symbols.h"

#include <fmt/core.h>

#include "ptx_frontend/debug/names.h"
#include "ptx_frontend/debug/tables.h"

namespace heddle::debug {
namespace {

// Code without a line mostly prepares for what follows it in its block.
SourceLine nearest_line(const FunctionTable& function, uint32_t instance, uint32_t statement) {
  for (uint32_t i = statement; i < function.sources.size(); ++i) {
    const std::optional<SourceLine> line = function.line_in(instance, i);
    if (line && line->line != 0) return *line;
    if (function.outline.statements[i].branches()) break;
  }
  for (uint32_t i = statement; i-- > 0;) {
    const std::optional<SourceLine> line = function.line_in(instance, i);
    if (line && line->line != 0) return *line;
  }
  return function.instances[instance].first;
}

}  // namespace

Symbols::Symbols(const ptx::Kernel& kernel, uint64_t first_pc)
    : tables_(std::make_unique<Tables>(kernel, first_pc)) {}

Symbols::~Symbols() = default;

const ptx::Kernel& Symbols::kernel() const { return tables_->kernel; }

uint64_t Symbols::pc_of(uint32_t position) const {
  return tables_->first_pc + position * kPcStride;
}

std::optional<uint32_t> Symbols::position_of(uint64_t pc) const {
  const uint64_t offset = pc - tables_->first_pc;
  if (offset % kPcStride != 0 || offset / kPcStride >= tables_->ops.size()) return std::nullopt;
  return offset / kPcStride;
}

uint32_t Symbols::first_statement() const {
  return tables_->functions[0].op_from(tables_->functions[0].body);
}

const std::vector<Scope>& Symbols::scopes(uint32_t position) const {
  return tables_->scope_lists[tables_->ops.at(position).scopes];
}

Place Symbols::place(uint32_t position, size_t scope) const {
  const FunctionTable& function = tables_->function_at(position);
  const uint32_t statement = tables_->ops[position].statement;
  const Scope& around = scopes(position).at(scope);
  const uint32_t instance = around.id - function.first_id;
  const SourceLine at = around.line != 0 ? SourceLine{around.file, around.line}
                                         : nearest_line(function, instance, statement);
  return {pc_of(position),
          function_name(function.instances[instance].symbol),
          tables_->files[at.file],
          at.line,
          tables_->files[function.ptx_file],
          line_of(function.outline.statements[statement].place)};
}

bool Symbols::starts_instruction(uint32_t position) const {
  const FunctionTable& function = tables_->function_at(position);
  const uint32_t statement = tables_->ops[position].statement;
  return statement != 0 && function.sources[statement].first_op == position;
}

bool Symbols::is_prologue(uint32_t position) const {
  const FunctionTable& function = tables_->function_at(position);
  return tables_->ops[position].statement < function.body &&
         position != function.op_from(function.body);
}

std::vector<Instruction> Symbols::disassemble(uint32_t position) const {
  const FunctionTable& function = tables_->function_at(position);
  std::vector<Instruction> instructions;
  for (uint32_t op = function.code.entry; op < function.end; ++op) {
    if (!starts_instruction(op)) continue;
    const Statement& statement = function.outline.statements[tables_->ops[op].statement];
    instructions.push_back({place(op), Outline::text_of(statement)});
  }
  return instructions;
}

std::optional<std::string> Symbols::ptx_text(const std::string& file) const {
  for (const Module* module : tables_->modules) {
    if (module->source.name == file) return module->source.text;
  }
  return std::nullopt;
}

std::string Symbols::lacking() const {
  for (const Module* module : tables_->modules) {
    if (module->damage.empty()) continue;
    return fmt::format(
        "The debug data in {} cannot be read ({}), so its variables cannot be shown.",
        module->source.name, module->damage);
  }
  const FunctionTable& function = tables_->functions[0];
  if (function.has_variables()) return "";
  return fmt::format(
      function.has_lines
          ? fmt::runtime("{} was built without -G, so there are lines and registers but no source "
                         "variables.")
          : fmt::runtime("{} was built without -G or -lineinfo, so there are only the lines, "
                         "registers and names of its PTX."),
      function_name(function.code.name));
}

}  // namespace heddle::debug
