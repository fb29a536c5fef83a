// From a breakpoint's location to positions.
#include <algorithm>
#include <set>

#include "ptx_frontend/debug/names.h"
#include "ptx_frontend/debug/tables.h"

namespace heddle::debug {
namespace {

using Positions = std::set<uint32_t>;

// Visits each statement that can be stopped at, once for each instance that it lies in.
template <class Visit>
void for_each_line(const FunctionTable& function, Visit visit) {
  for (uint32_t statement = function.body; statement < function.sources.size(); ++statement) {
    const StatementSource& source = function.sources[statement];
    if (source.first_op == kNone || source.at.line == 0) continue;
    SourceLine at = source.at;
    for (uint32_t i = source.instance; i != kNone; i = function.instances[i].parent) {
      visit(statement, i, at);
      at = function.instances[i].call;
    }
  }
}

template <class Matches>
void add_passes(const FunctionTable& function, Matches matches, Positions& positions) {
  std::map<uint32_t, std::vector<bool>> wanted;
  for_each_line(function, [&](uint32_t statement, uint32_t instance, SourceLine at) {
    if (!matches(instance, at)) return;
    wanted.try_emplace(instance, function.sources.size()).first->second[statement] = true;
  });
  for (const auto& [instance, statements] : wanted) {
    for (const uint32_t statement : find_passes(function, statements))
      positions.insert(function.sources[statement].first_op);
  }
}

void find_function(const FunctionTable& function, const std::string& name, Positions& positions) {
  std::map<std::string_view, bool> matches;
  for (const Instance& instance : function.instances) {
    if (!matches.contains(instance.symbol))
      matches[instance.symbol] = names_function(name, instance.symbol);
  }
  if (matches[function.code.name]) positions.insert(function.op_from(function.body));
  add_passes(
      function,
      [&](uint32_t instance, SourceLine) {
        return instance != 0 && matches[function.instances[instance].symbol];
      },
      positions);
}

void find_ptx_line(const FunctionTable& function, uint32_t line, Positions& positions) {
  const std::vector<Statement>& statements = function.outline.statements;
  if (line < line_of(statements.front().place)) return;
  for (size_t i = 1; i < statements.size(); ++i) {
    if (line_of(statements[i].place) < line || function.sources[i].first_op == kNone) continue;
    positions.insert(function.sources[i].first_op);
    return;
  }
}

void find_source_line(const Symbols::Tables& tables, SourceLine wanted, Positions& positions) {
  uint32_t nearest = kNone;
  for (const FunctionTable& function : tables.functions) {
    if (!function.has_lines) continue;
    for_each_line(function, [&](uint32_t, uint32_t instance, SourceLine at) {
      const Instance& around = function.instances[instance];
      const bool is_inside = around.first.file == wanted.file && around.first.line <= wanted.line &&
                             wanted.line <= around.last_line;
      if (at.file == wanted.file &&
          (at.line == wanted.line || (is_inside && at.line > wanted.line)))
        nearest = std::min(nearest, at.line);
    });
  }
  for (const FunctionTable& function : tables.functions) {
    if (!function.has_lines) continue;
    // A function's heading stands for its start, whichever line an optimiser has put there.
    if (nearest != wanted.line && function.instances[0].first == wanted) {
      positions.insert(function.op_from(function.body));
      continue;
    }
    const SourceLine line = {wanted.file, nearest};
    add_passes(
        function, [line](uint32_t, SourceLine at) { return at == line; }, positions);
  }
}

}  // namespace

std::vector<uint32_t> Symbols::find(const Location& location) const {
  const Tables& tables = *tables_;
  Positions positions;
  if (location.line != 0) {
    for (uint32_t file = 0; file < tables.files.size(); ++file) {
      if (location.file.empty() ? file != tables.functions[0].instances[0].first.file
                                : !names_file(location.file, tables.files[file])) {
        continue;
      }
      for (const FunctionTable& function : tables.functions) {
        if (function.ptx_file == file) find_ptx_line(function, location.line, positions);
      }
      find_source_line(tables, {file, location.line}, positions);
    }
  } else if (!location.function.empty()) {
    for (const FunctionTable& function : tables.functions)
      find_function(function, location.function, positions);
    if (!location.file.empty()) {
      std::erase_if(positions, [&](uint32_t position) {
        const std::vector<Scope>& around = scopes(position);
        return !names_file(location.file, place(position).ptx_file) &&
               std::none_of(around.begin(), around.end(), [&](const Scope& scope) {
                 return names_file(location.file, tables.files[scope.file]);
               });
      });
    }
  } else if (const std::optional<uint32_t> position = position_of(location.pc)) {
    positions.insert(*position);
  }
  return {positions.begin(), positions.end()};
}

}  // namespace heddle::debug
