// PTX as it was written. Names are views into the source's text.
#pragma once

#include <list>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ptx_frontend/errors.h"
#include "ptx_frontend/kernel.h"
#include "ptx_frontend/parse/literal.h"
#include "ptx_frontend/parse/origin.h"

namespace heddle::ptx::ast {

enum class Linkage : uint8_t { kInternal, kVisible, kWeak, kCommon, kExtern };

struct Name {
  std::string_view text;
  Position position;
};

// An address in an initialiser.
struct Relocation {
  Name symbol;
  int64_t addend = 0;
  bool generic = false;
  uint64_t offset = 0;      // In the variable.
  uint32_t bytes = 0;       // How many of the address's bytes go there,
  uint32_t first_byte = 0;  // starting with this one.
  // Set when a function is translated, if the name is that of one of its own variables.
  std::optional<uint32_t> inner_variable;
};

struct Variable {
  Name name;
  Linkage linkage = Linkage::kInternal;
  Space space = Space::kRegister;
  Type type = Type::kB8;
  uint32_t vector = 1;
  uint32_t alignment = 1;
  uint64_t bytes = 0;  // 0 for an array of unknown size.
  bool is_array = false;
  bool managed = false;
  std::string_view opaque_type;   // "texref", "samplerref" or "surfref".
  std::optional<uint32_t> count;  // For %r<count>.
  std::vector<uint8_t> initial;   // The rest is zero.
  std::vector<Relocation> relocations;
};

struct Operand {
  enum Kind : uint8_t {
    kLiteral,
    kName,     // name, name.x, name+offset or !name
    kElement,  // name[index]; the index is the one child
    kAddress,  // [name+offset] or [offset]; a texture's coordinates are children
    kVector,   // {a, b}
    kList,     // (a, b)
    kPair,     // a|b
    kSink,     // _
  };

  Kind kind = kLiteral;
  bool negated = false;
  bool minus = false;  // Only video instructions take -name.
  Position position;
  Literal literal;
  std::string_view name;
  std::string_view component;
  int64_t offset = 0;
  std::vector<Operand> children;
};

struct Instruction {
  std::string_view opcode;
  std::vector<std::string_view> modifiers;
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  Origin origin;
};

struct Signature {
  std::vector<Variable> results;
  std::vector<Variable> parameters;
};

struct Label {
  Name name;
};

// A label on .branchtargets, .calltargets or .callprototype.
struct TargetList {
  enum Kind : uint8_t { kLabels, kFunctions, kPrototype };

  Name name;
  Kind kind = kLabels;
  std::vector<Name> targets;
  Signature prototype;
};

struct Scope;
using Statement = std::variant<Instruction, Variable, Label, TargetList, Scope>;

struct Scope {
  std::vector<Statement> statements;
};

struct Function {
  Name name;
  Linkage linkage = Linkage::kInternal;
  bool is_kernel = false;
  Signature signature;
  uint32_t max_threads = 0;
  uint32_t max_registers = 0;
  Dim3 required_block{};
  std::optional<Name> cluster_directive;
  std::optional<Scope> body;
};

struct Alias {
  Name name;
  Name target;
};

struct Module {
  std::string_view file;
  unsigned target = 0;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::vector<Alias> aliases;
  std::map<uint32_t, std::string> source_files;
  std::list<std::string> generated_names;  // What "L<3>" stands for; the source has no such text.
};

}  // namespace heddle::ptx::ast
