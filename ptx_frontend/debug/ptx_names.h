// The registers and variables of one function, by the names that its PTX gives them.
#pragma once

#include "ptx_frontend/debug/site.h"
#include "ptx_frontend/debug/tables.h"
#include "ptx_frontend/lower/ir.h"

namespace heddle::debug {

class PtxNames {
 public:
  PtxNames(const Symbols::Tables& tables, const FunctionTable& function);

  // Also the module's variables.
  std::optional<Variable> find(std::string_view name, uint32_t position);
  // Those that the code uses.
  std::vector<Variable> registers(uint32_t position);
  // The parameters, and the variables that the function declares.
  std::vector<Variable> variables(uint32_t position);
  // The words that hold what the function returns.
  Site result() const;
  // A kernel reads its parameters once. This gives the register that one has been loaded into.
  std::optional<Variable> find_loaded(std::string_view parameter, uint32_t position);

 private:
  struct Mention {
    uint32_t position;
    bool reads;
    bool writes;
    bool is_guarded;
  };

  bool is_visible(const ptx::ir::Declaration& declaration, uint32_t position) const;
  Variable describe(const ptx::ir::Declaration& declaration, uint32_t number, uint32_t position);
  const DataType& type_for(ptx::Type element, uint32_t vector, bool is_array, uint64_t bytes);
  Site site_of_symbol(uint32_t symbol) const;
  Piece piece_of(uint32_t index, uint64_t bytes, uint32_t position) const;
  bool is_live(uint32_t index, uint32_t position) const;
  bool is_in_order(uint32_t index, uint32_t position) const;
  uint32_t block_at(uint32_t position) const;

  const Symbols::Tables& tables_;
  const FunctionTable& function_;
  const ptx::ir::Function& body_;
  std::vector<uint32_t> block_starts_;
  std::map<uint32_t, std::vector<Mention>> mentions_;  // By register.
  std::map<std::array<uint64_t, 4>, DataType> types_;
};

}  // namespace heddle::debug
