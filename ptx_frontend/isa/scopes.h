#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx_frontend/parse/ast.h"

namespace heddle::ptx {

// What a name means inside a function.
struct Binding {
  enum Kind : uint8_t {
    kRegister,         // `index` is its first register.
    kCallParameter,    // A .param that lives in word registers, from `index`.
    kKernelParameter,  // `index` is its offset.
    kLocal,            // `index` is its offset in the frame. It may be a .param, too.
    kVariable,         // `index` is a symbol.
    kFunction,         // `index` is a symbol.
    kLabel,            // `index` is the label's number.
    kTargets,
  };

  Kind kind = kRegister;
  uint32_t index = 0;
  const ast::Variable* declaration = nullptr;
  const ast::TargetList* targets = nullptr;
};

// How many registers one name of this declaration takes: a .b128 is two wides.
inline uint32_t register_count(const ast::Variable& declaration) {
  return declaration.type == Type::kB128 ? 2 : declaration.vector;
}

class Scopes {
 public:
  void open() { scopes_.emplace_back(); }
  void close() { scopes_.pop_back(); }

  // Returns false if the innermost scope has that name already.
  bool bind(std::string_view name, const Binding& binding);
  std::optional<Binding> find(std::string_view name) const;

 private:
  using Names = std::unordered_map<std::string_view, Binding>;

  struct Scope {
    Names single;
    Names numbered;  // By the prefix of %r<100>.
  };

  static std::optional<Binding> find_in(const Scope& scope, std::string_view name);

  std::vector<Scope> scopes_;
};

}  // namespace heddle::ptx
