#include "ptx_frontend/debug/stack_variables.h"

#include <algorithm>

#include "ptx_frontend/debug/location.h"

namespace heddle::debug {
namespace {

std::optional<StackVariable> find_on_stack(const Module& module, uint32_t entry,
                                           const std::vector<ptx::Extent>& locals) {
  const dwarf::Attribute* const location = module.tree.own(entry, dwarf::At::kLocation);
  if (location == nullptr || location->kind != dwarf::Attribute::kBlock) return std::nullopt;
  LocationPart part;
  try {
    part = read_location(module, *location)[0];
  } catch (const Error&) {
    return std::nullopt;
  }
  const uint64_t bytes = module.types.of(module.tree, entry).bytes;
  for (const ptx::Extent& local : locals) {
    if (part.kind == LocationPart::kAtSymbol && part.bytes == 0 && part.name == local.name &&
        bytes != 0 && bytes <= local.bytes && part.number <= local.bytes - bytes) {
      return StackVariable{std::string(module.tree.text(entry, dwarf::At::kName)),
                           local.offset + part.number, bytes};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<StackVariable> stack_variables(const ptx::Code& code, size_t function) {
  const ptx::FunctionCode& function_code = code.functions.at(function);
  if (function_code.locals.empty() ||
      function_code.names->ptx_text.rfind(".debug_info") == std::string_view::npos) {
    return {};
  }
  const Module& module = Module::of(*function_code.names);
  const uint32_t root = module.find_function(function_code.name);
  if (root == kNone) return {};

  std::vector<StackVariable> found;
  for (uint32_t entry = root + 1; entry < module.tree.entries[root].end; ++entry) {
    const auto variable = find_on_stack(module, entry, function_code.locals);
    if (variable && std::count(found.begin(), found.end(), *variable) == 0)
      found.push_back(*variable);
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const auto& a, const auto& b) { return a.offset < b.offset; });
  return found;
}

}  // namespace heddle::debug
