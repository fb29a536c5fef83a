#pragma once

#include <string_view>
#include <vector>

#include "ptx_frontend/isa/scopes.h"
#include "ptx_frontend/link/symbols.h"
#include "ptx_frontend/lower/ir.h"

namespace heddle::ptx {

// A function's last parameter may have no size. The caller keeps it in local memory and passes its
// address, and in the function its name is a register that holds that.
inline bool is_unsized(const ast::Variable& parameter) {
  return parameter.is_array && parameter.bytes == 0;
}
const ast::Variable& unsized_parameter_register();

// Calls pass everything as 32-bit words.
inline uint32_t word_count(const ast::Variable& parameter) {
  if (is_unsized(parameter)) return 2;
  if (parameter.space == Space::kParam) return (parameter.bytes + 3) / 4;
  return parameter.vector * std::max(bytes_of(parameter.type) / 4, 1U);
}

// A parameter or result of the function being built, and the words that a call passes it in.
struct Formal {
  Binding binding;
  uint32_t first_word = 0;
};

// The state that the instructions of one function share while they are decoded.
class FunctionBuilder {
 public:
  FunctionBuilder(Symbols& program_symbols, size_t module, const ast::Function& function_source,
                  ir::Function& output, const LoadOptions& load_options)
      : symbols(program_symbols),
        source(function_source),
        function(output),
        options(load_options),
        module_(module) {}

  void declare(const ast::Variable& variable);
  void bind(const ast::Name& name, const Binding& binding);
  std::optional<Binding> find(std::string_view name) const;

  // Returns the first of `count` new registers.
  uint32_t add_registers(Storage storage, uint64_t count, Position position);
  uint32_t add_local(const ast::Variable& variable);

  [[noreturn]] void fail(Position position, std::string_view cause) const;
  [[noreturn]] void refuse(Position position, std::string_view feature) const;

  Symbols& symbols;
  const ast::Function& source;
  ir::Function& function;
  const LoadOptions& options;
  Scopes scopes;
  std::vector<Formal> results;
  ir::Value carry;

 private:
  size_t module_;
};

}  // namespace heddle::ptx
