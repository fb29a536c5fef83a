#include "ptx_frontend/link/symbols.h"

#include <fmt/core.h>

namespace heddle::ptx {
namespace {

using ast::Linkage;

bool is_weak(Linkage linkage) { return linkage == Linkage::kWeak || linkage == Linkage::kCommon; }

}  // namespace

Symbols::Symbols(const std::vector<ast::Module>& modules)
    : modules_(modules), module_names_(modules.size()) {
  add_variable(0, {.space = Space::kShared, .alignment = 16, .bytes = kReservedSharedBytes});
  for (size_t module = 0; module < modules.size(); ++module) {
    for (const ast::Variable& variable : modules[module].variables) declare(module, variable);
    for (const ast::Function& function : modules[module].functions) declare(module, function);
    for (const ast::Alias& alias : modules[module].aliases) declare(module, alias);
  }
}

std::optional<Symbol> Symbols::find(size_t module, std::string_view name) const {
  const auto found = module_names_[module].find(name);
  if (found == module_names_[module].end()) return std::nullopt;
  return found->second;
}

uint32_t Symbols::add_variable(size_t module, const ast::Variable& declaration) {
  variables.push_back({&inner_variables_.emplace_back(declaration), module});
  return variables.size() - 1;
}

// Returns the symbol that the name already has, or else `fresh`.
Symbol Symbols::bind(size_t module, const ast::Name& name, bool exported, Symbol fresh) {
  Names& names = module_names_[module];
  if (!names.contains(name.text)) {
    names[name.text] = exported ? exported_.try_emplace(name.text, fresh).first->second : fresh;
  }
  const Symbol symbol = names[name.text];
  if (symbol.kind != fresh.kind) fail(module, name, "is both a variable and a function");
  return symbol;
}

void Symbols::declare(size_t module, const ast::Variable& variable) {
  if (variable.space == Space::kRegister || variable.space == Space::kLocal ||
      variable.space == Space::kParam) {
    fail(module, variable.name,
         fmt::format("is .{}, so it must be declared inside a function", name_of(variable.space)));
  }
  const VariableSymbol declared = {&variable, module};
  const bool is_dynamic_shared = variable.space == Space::kShared && variable.bytes == 0;
  const Symbol symbol =
      bind(module, variable.name, variable.linkage != Linkage::kInternal && !is_dynamic_shared,
           {Symbol::kVariable, static_cast<uint32_t>(variables.size())});
  if (symbol.index == variables.size()) return variables.push_back(declared);

  VariableSymbol& known = variables[symbol.index];
  const ast::Variable& earlier = *known.declaration;
  if (earlier.space != variable.space) fail(module, variable.name, "has two state spaces");
  if (!declared.is_defined()) return;
  if (known.is_defined() && !is_weak(earlier.linkage) && !is_weak(variable.linkage)) {
    fail(module, variable.name, "is defined twice");
  }
  const bool is_larger_common =
      earlier.linkage == Linkage::kCommon && variable.bytes > earlier.bytes;
  if (!known.is_defined() || !is_weak(variable.linkage) || is_larger_common) known = declared;
}

void Symbols::declare(size_t module, const ast::Function& function) {
  const FunctionSymbol declared = {&function, module, function.body.has_value()};
  const Symbol symbol = bind(module, function.name, function.linkage != Linkage::kInternal,
                             {Symbol::kFunction, static_cast<uint32_t>(functions.size())});
  if (symbol.index == functions.size()) return functions.push_back(declared);

  FunctionSymbol& known = functions[symbol.index];
  if (!declared.is_defined) return;
  if (known.is_defined && !is_weak(known.declaration->linkage) && !is_weak(function.linkage)) {
    fail(module, function.name, "is defined twice");
  }
  if (!known.is_defined || !is_weak(function.linkage)) known = declared;
}

void Symbols::declare(size_t module, const ast::Alias& alias) {
  const std::optional<Symbol> name = find(module, alias.name.text);
  const std::optional<Symbol> target = find(module, alias.target.text);
  if (!name || name->kind != Symbol::kFunction || functions[name->index].is_defined) {
    fail(module, alias.name, "must be declared as a function with no body");
  }
  if (!target || target->kind != Symbol::kFunction || !functions[target->index].is_defined) {
    fail(module, alias.target, "is not a function that is defined here");
  }
  const auto redirect = [&](Names& names) {
    const auto found = names.find(alias.name.text);
    if (found == names.end()) return;
    Symbol& symbol = found->second;
    if (symbol.kind == Symbol::kFunction && symbol.index == name->index) symbol = *target;
  };
  redirect(exported_);
  for (Names& names : module_names_) redirect(names);
}

void Symbols::fail(size_t module, const ast::Name& name, std::string_view cause) const {
  throw PtxError(
      located(modules_[module].file, name.position, fmt::format("'{}' {}", name.text, cause)));
}

}  // namespace heddle::ptx
