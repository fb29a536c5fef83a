// What ties a kernel's ops to the statements of its PTX, and those to its source.
#pragma once

#include "ptx_frontend/debug/module.h"
#include "ptx_frontend/debug/symbols.h"

namespace heddle::ptx {
struct FunctionSymbol;
}  // namespace heddle::ptx

namespace heddle::debug {

class Variables;

struct SourceLine {
  uint32_t file = 0;  // Counts in Tables::files.
  uint32_t line = 0;

  bool operator==(const SourceLine&) const = default;
};

// A function, or one inlined copy of one.
struct Instance {
  uint32_t parent = kNone;
  SourceLine call;  // In the parent.
  std::string_view symbol;
  uint32_t entry = kNone;  // In the module's tree.
  SourceLine first;
  uint32_t last_line = 0;
};

struct StatementSource {
  uint32_t instance = 0;
  SourceLine at;
  uint32_t column = 0;
  uint32_t first_op = kNone;  // None if it is never reached, or was optimised away.
};

struct FunctionTable {
  // Where that statement is as seen from the instance, unless it lies outside.
  std::optional<SourceLine> line_in(uint32_t instance, uint32_t statement) const;
  // The first op of that statement or, if it has none, of a later one.
  uint32_t op_from(uint32_t statement) const;
  bool has_variables() const { return module.has_variables && instances[0].entry != kNone; }

  const ptx::FunctionCode& code;
  const Module& module;
  const FunctionOutline& outline;
  uint32_t end = 0;  // Of its ops.
  uint32_t ptx_file = 0;
  uint32_t first_id = 0;  // Its instances' Scope::id count from here.
  uint32_t body = 1;      // The first statement after the prologue.
  bool has_lines = false;
  bool follows_source = false;      // The compiler has not optimised it.
  std::vector<Instance> instances;  // The function itself first, and each before its children.
  std::vector<StatementSource> sources;
};

struct Symbols::Tables {
  struct Op {
    uint32_t function = 0;
    uint32_t statement = 0;  // For a jump that lowering added, that of the op before.
    uint32_t scopes = 0;
  };

  Tables(const ptx::Kernel& the_kernel, uint64_t pc);

  uint32_t file_number(const std::string& path);
  const FunctionTable& function_at(uint32_t position) const {
    return functions[ops.at(position).function];
  }

  const ptx::Kernel& kernel;
  uint64_t first_pc;
  std::vector<std::string> files;
  std::vector<const Module*> modules;
  std::vector<FunctionTable> functions;
  std::vector<Op> ops;
  std::vector<std::vector<Scope>> scope_lists;
  mutable std::shared_ptr<Variables> variables;

 private:
  void add_ops(FunctionTable& function);
};

// The function at an address that device code takes, or null.
const ptx::FunctionSymbol* linked_function(const ptx::Symbols& symbols, uint64_t address);

// line_table.cpp: sets all that concerns the source.
void read_lines(FunctionTable& function, Symbols::Tables& tables);

// passes.cpp: of the statements that are `wanted`, those that begin a pass over them.
std::vector<uint32_t> find_passes(const FunctionTable& function, const std::vector<bool>& wanted);

}  // namespace heddle::debug
