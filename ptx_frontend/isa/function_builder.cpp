#include "ptx_frontend/isa/function_builder.h"

#include <fmt/core.h>

namespace heddle::ptx {
namespace {

constexpr uint64_t kMaxRegisters = 1 << 22;
constexpr uint64_t kMaxLocalBytes = 512 << 10;

ir::Declaration::Home home_of(Binding::Kind kind) {
  switch (kind) {
    case Binding::kRegister:
      return ir::Declaration::kRegisters;
    case Binding::kCallParameter:
      return ir::Declaration::kCallWords;
    case Binding::kKernelParameter:
      return ir::Declaration::kParameters;
    case Binding::kLocal:
      return ir::Declaration::kStack;
    default:
      return ir::Declaration::kSymbol;
  }
}

}  // namespace

const ast::Variable& unsized_parameter_register() {
  // Never destroyed, like the instruction table.
  static const auto* const variable = new ast::Variable{.type = Type::kU64};
  return *variable;
}

void FunctionBuilder::declare(const ast::Variable& variable) {
  const Position position = variable.name.position;
  Binding binding = {.declaration = &variable};
  if (variable.space == Space::kRegister) {
    const uint64_t count = uint64_t{variable.count.value_or(1)} * register_count(variable);
    binding.index = add_registers(storage_of(variable.type), count, position);
  } else if (variable.space == Space::kParam) {
    if (variable.bytes > kMaxLocalBytes) fail(position, "a parameter cannot exceed 512 KiB");
    binding.kind = Binding::kCallParameter;
    binding.index = add_registers(Storage::kWord, word_count(variable), position);
  } else if (variable.space == Space::kLocal) {
    binding.kind = Binding::kLocal;
    binding.index = add_local(variable);
  } else {
    binding.kind = Binding::kVariable;
    ast::Variable resolved = variable;
    for (ast::Relocation& relocation : resolved.relocations) {
      const std::optional<Binding> inner = scopes.find(relocation.symbol.text);
      if (!inner) continue;
      if (inner->kind != Binding::kVariable) {
        fail(relocation.symbol.position,
             fmt::format("'{}' is not .global or .const", relocation.symbol.text));
      }
      relocation.inner_variable = inner->index;
    }
    binding.index = symbols.add_variable(module_, resolved);
  }
  bind(variable.name, binding);
}

void FunctionBuilder::bind(const ast::Name& name, const Binding& binding) {
  if (!scopes.bind(name.text, binding)) {
    fail(name.position, fmt::format("'{}' is declared twice", name.text));
  }
  if (binding.declaration == nullptr) return;
  if (binding.kind == Binding::kCallParameter && !function.is_pinned(binding.index)) return;
  const ast::Variable& variable = *binding.declaration;
  function.declarations.push_back({name.text, name.position, home_of(binding.kind), variable.type,
                                   static_cast<uint8_t>(variable.vector), variable.is_array,
                                   binding.index, variable.count.value_or(0),
                                   static_cast<uint32_t>(variable.bytes)});
}

std::optional<Binding> FunctionBuilder::find(std::string_view name) const {
  if (const auto binding = scopes.find(name)) return binding;
  const std::optional<Symbol> symbol = symbols.find(module_, name);
  if (!symbol) return std::nullopt;
  if (symbol->kind == Symbol::kFunction) return Binding{Binding::kFunction, symbol->index};
  return Binding{Binding::kVariable, symbol->index, symbols.variables[symbol->index].declaration};
}

uint32_t FunctionBuilder::add_registers(Storage storage, uint64_t count, Position position) {
  const size_t first = function.registers.size();
  if (first + count > kMaxRegisters) {
    fail(position, fmt::format("a function may have at most {} registers", kMaxRegisters));
  }
  function.registers.resize(first + count, storage);
  return first;
}

uint32_t FunctionBuilder::add_local(const ast::Variable& variable) {
  // A parameter is copied there word by word.
  const uint64_t offset = align_up(function.local_bytes, std::max(variable.alignment, 4U));
  if (offset + variable.bytes > kMaxLocalBytes) {
    fail(variable.name.position, "a thread may have at most 512 KiB of local memory");
  }
  function.locals.push_back({variable.name.text, Space::kLocal, 0, offset, variable.bytes});
  function.local_bytes = offset + align_up(variable.bytes, 4);
  function.local_alignment = std::max(function.local_alignment, variable.alignment);
  return offset;
}

void FunctionBuilder::fail(Position position, std::string_view cause) const {
  throw PtxError(located(function.names->ptx_file, position, cause));
}

void FunctionBuilder::refuse(Position position, std::string_view feature) const {
  throw Unsupported(
      located(function.names->ptx_file, position, fmt::format("{} is not supported", feature)));
}

}  // namespace heddle::ptx
