#include "ptx_frontend/debug/tables.h"

#include <algorithm>

#include "ptx_frontend/library_header.h"
#include "ptx_frontend/link/symbols.h"

namespace heddle::debug {

std::optional<SourceLine> FunctionTable::line_in(uint32_t instance, uint32_t statement) const {
  SourceLine line = sources[statement].at;
  for (uint32_t inner = sources[statement].instance; inner != instance;) {
    if (inner < instance) return std::nullopt;
    line = instances[inner].call;
    inner = instances[inner].parent;
  }
  return line;
}

uint32_t FunctionTable::op_from(uint32_t statement) const {
  for (; statement < sources.size(); ++statement) {
    if (sources[statement].first_op != kNone) return sources[statement].first_op;
  }
  return end - 1;
}

const ptx::FunctionSymbol* linked_function(const ptx::Symbols& symbols, uint64_t address) {
  const uint64_t first = ptx::Symbols::function_address(0);
  const uint64_t index = (address - first) / (ptx::Symbols::function_address(1) - first);
  if (index >= symbols.functions.size() || ptx::Symbols::function_address(index) != address)
    return nullptr;
  return &symbols.functions[index];
}

Symbols::Tables::Tables(const ptx::Kernel& the_kernel, uint64_t pc)
    : kernel(the_kernel), first_pc(pc) {
  const ptx::Code& code = *kernel.code;
  functions.reserve(code.functions.size());
  uint32_t ids = 0;
  for (const ptx::FunctionCode& function_code : code.functions) {
    const Module& module = Module::of(*function_code.names);
    if (std::count(modules.begin(), modules.end(), &module) == 0) modules.push_back(&module);
    functions.push_back({function_code, module, module.outline.functions.at(function_code.name)});
    FunctionTable& function = functions.back();
    function.end = functions.size() < code.functions.size() ? code.functions[functions.size()].entry
                                                            : code.steps.size();
    function.ptx_file = file_number(module.source.name);
    function.first_id = ids;
    read_lines(function, *this);
    ids += function.instances.size();
    add_ops(function);
  }
}

uint32_t Symbols::Tables::file_number(const std::string& path) {
  const size_t number = std::find(files.begin(), files.end(), path) - files.begin();
  if (number == files.size()) files.push_back(path);
  return number;
}

void Symbols::Tables::add_ops(FunctionTable& function) {
  const auto is_library = [&](uint32_t instance) {
    if (!function.has_lines) return functions[0].has_lines;
    return ptx::is_library_header(files[function.instances[instance].first.file]);
  };
  std::map<std::array<uint32_t, 3>, uint32_t> known;
  uint32_t statement = 0;
  for (uint32_t position = function.code.entry; position < function.end; ++position) {
    const ptx::Position origin = kernel.code->origins[position].position;
    if (origin.line != 0) statement = function.outline.statement_at(text_place(origin));
    StatementSource& source = function.sources[statement];
    if (origin.line != 0) source.first_op = std::min(source.first_op, position);

    SourceLine at = {source.at.file, origin.line == 0 ? 0 : source.at.line};
    const auto [list, is_new] =
        known.try_emplace({source.instance, at.file, at.line}, scope_lists.size());
    ops.push_back({static_cast<uint32_t>(functions.size() - 1), statement, list->second});
    if (!is_new) continue;
    std::vector<Scope>& scopes = scope_lists.emplace_back();
    for (uint32_t i = source.instance; i != kNone; i = function.instances[i].parent) {
      scopes.push_back({function.first_id + i, at.file, at.line, is_library(i)});
      at = function.instances[i].call;
    }
  }
}

}  // namespace heddle::debug
