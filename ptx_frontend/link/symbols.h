#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ptx_frontend/parse/ast.h"

namespace heddle::ptx {

struct Symbol {
  enum Kind : uint8_t { kVariable, kFunction };

  Kind kind = kVariable;
  uint32_t index = 0;
};

struct VariableSymbol {
  const ast::Variable* declaration = nullptr;
  size_t module = 0;
  uint64_t offset = 0;  // In the program's data, for .global and .const.

  bool is_defined() const { return declaration->linkage != ast::Linkage::kExtern; }
};

struct FunctionSymbol {
  const ast::Function* declaration = nullptr;
  size_t module = 0;
  bool is_defined = false;
  bool address_taken = false;
};

// The variables and functions of all modules, with every .extern bound to its definition. One that
// has none stays undefined, which stops only the kernels that use it.
class Symbols {
 public:
  // The modules must outlive this. Throws PtxError.
  explicit Symbols(const std::vector<ast::Module>& modules);

  std::optional<Symbol> find(size_t module, std::string_view name) const;
  // For a variable that is declared inside a function but does not live on its stack.
  uint32_t add_variable(size_t module, const ast::Variable& declaration);

  // The shared memory that %reserved_smem_offset_* point into. Cooperative groups keep their
  // barriers there.
  static constexpr uint32_t kReservedShared = 0;
  static constexpr uint32_t kReservedSharedBytes = 512;

  static uint64_t function_address(uint32_t index) { return 0x1000 + uint64_t{16} * index; }

  std::vector<VariableSymbol> variables;
  std::vector<FunctionSymbol> functions;

 private:
  using Names = std::unordered_map<std::string_view, Symbol>;

  void declare(size_t module, const ast::Variable& variable);
  void declare(size_t module, const ast::Function& function);
  void declare(size_t module, const ast::Alias& alias);
  Symbol bind(size_t module, const ast::Name& name, bool exported, Symbol fresh);
  [[noreturn]] void fail(size_t module, const ast::Name& name, std::string_view cause) const;

  const std::vector<ast::Module>& modules_;
  std::vector<Names> module_names_;
  Names exported_;
  std::deque<ast::Variable> inner_variables_;
};

}  // namespace heddle::ptx
