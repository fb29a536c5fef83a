#include "ptx_frontend/debug/variables.h"

#include <fmt/core.h>

#include <algorithm>

#include "ptx_frontend/debug/names.h"

namespace heddle::debug {
namespace {

using dwarf::At;
using dwarf::Attribute;
using dwarf::Tag;

constexpr uint64_t kLocalAddressClass = 6;

Piece constant_piece(uint64_t number, bool is_signed, uint64_t bytes) {
  const Bits value = is_signed ? static_cast<Bits>(static_cast<int64_t>(number)) : Bits{number};
  return {.kind = Piece::kConstant,
          .bytes = std::min(bytes, sizeof(value)),
          .constant = {reinterpret_cast<const char*>(&value), sizeof(value)}};
}

Piece constant_piece(const Attribute& value, uint64_t bytes) {
  if (value.kind != Attribute::kBlock)
    return constant_piece(value.number, value.kind == Attribute::kSigned, bytes);
  return {
      .kind = Piece::kConstant, .bytes = value.text.size(), .constant = std::string(value.text)};
}

bool is_variable(Tag tag) { return tag == Tag::kVariable || tag == Tag::kParameter; }

bool is_invented(const Variable& variable) {
  return variable.name.starts_with("_Z") || variable.name.starts_with("__local_depot");
}

}  // namespace

Variables& Variables::of(const Symbols& symbols) {
  const Symbols::Tables& tables = symbols.tables();
  if (!tables.variables) tables.variables = std::make_shared<Variables>(tables);
  return *tables.variables;
}

PtxNames& Variables::ptx_names(const FunctionTable& function) {
  return ptx_names_.try_emplace(&function, tables_, function).first->second;
}

Variables::View& Variables::view(uint32_t position, size_t scope) {
  const auto [known, is_new] = views_.try_emplace(uint64_t{scope} << 32 | position);
  View& view = known->second;
  if (!is_new) return view;
  const FunctionTable& function = tables_.function_at(position);
  view = {position, &function,
          tables_.scope_lists[tables_.ops[position].scopes][scope].id - function.first_id};
  const uint32_t root = function.instances[view.instance].entry;
  if (!function.has_variables() || root == kNone) {
    if (view.instance == 0) view.locals = ptx_names(function).variables(position);
    std::erase_if(view.locals, is_invented);
    return view;
  }

  const dwarf::Tree& tree = function.module.tree;
  const TextPlace here = function.outline.statements[tables_.ops[position].statement].place;
  std::vector<uint32_t> blocks = {root};
  for (uint32_t entry = root + 1; entry < tree.entries[root].end;) {
    const TextRange range = function.module.range_of(entry);
    const bool is_entered = tree.entries[entry].tag == Tag::kBlock &&
                            (range.contains(here) || tree.own(entry, At::kLowPc) == nullptr);
    if (is_entered) blocks.push_back(entry);
    entry = is_entered ? entry + 1 : tree.entries[entry].end;
  }
  for (size_t i = blocks.size(); i-- > 0;) add_locals(view, blocks[i]);
  if (const uint32_t origin = tree.reference(root, At::kAbstractOrigin); origin != kNone)
    add_from_origin(view, origin);
  return view;
}

void Variables::add_locals(View& view, uint32_t scope_entry) {
  const dwarf::Tree& tree = view.function->module.tree;
  std::vector<uint32_t> entries = tree.children(scope_entry);
  std::erase_if(entries, [&tree](uint32_t entry) {
    return !is_variable(tree.entries[entry].tag) || tree.text(entry, At::kName).empty();
  });
  // nvcc lists variables by where they live.
  const auto rank = [&tree](uint32_t entry) {
    return tree.entries[entry].tag == Tag::kParameter ? ~uint64_t{0}
                                                      : tree.number(entry, At::kDeclLine);
  };
  std::stable_sort(entries.begin(), entries.end(),
                   [&rank](uint32_t a, uint32_t b) { return rank(a) < rank(b); });
  for (const uint32_t entry : entries)
    view.locals.push_back(describe(*view.function, view.position, entry));
}

// Static variables are listed once for all inlined copies, and so are arguments that a copy lacks.
void Variables::add_from_origin(View& view, uint32_t origin) {
  const dwarf::Tree& tree = view.function->module.tree;
  for (uint32_t entry = origin + 1; entry < tree.entries[origin].end; ++entry) {
    const bool is_argument =
        tree.entries[entry].tag == Tag::kParameter && tree.entries[entry].parent == origin;
    const std::string_view name = tree.text(entry, At::kName);
    if (name.empty() || (!is_argument && tree.own(entry, At::kLocation) == nullptr)) continue;
    if (std::none_of(view.locals.begin(), view.locals.end(),
                     [name](const Variable& variable) { return variable.name == name; })) {
      view.locals.push_back(describe(*view.function, view.position, entry));
    }
  }
}

// The name in the innermost namespace around the function wins. Failing that, any single one does.
Variables::Found Variables::find_global(const View* view, const std::string& name,
                                        const Globals Module::*table) const {
  std::vector<const Module*> modules = tables_.modules;
  std::string user;
  if (view != nullptr) {
    std::iter_swap(modules.begin(),
                   std::find(modules.begin(), modules.end(), &view->function->module));
    user = without_blanks(source_name(view->function->instances[view->instance].symbol));
  }
  Found best;
  const std::string* best_name = nullptr;
  size_t best_rank = 0;
  const std::string* rival = nullptr;
  for (const Module* module : modules) {
    for (auto [known, end] = (module->*table).equal_range(last_component(name)); known != end;
         ++known) {
      const std::string& full = known->second.name;
      if (!ends_in_name(full, name)) continue;
      const std::string_view scope(full.data(), full.size() - std::min(name.size(), full.size()));
      size_t rank = user.starts_with(scope) ? 4 + 2 * scope.size() : 2;
      const uint32_t entry = known->second.entry;
      if (module->tree.own(entry, At::kDeclaration) == nullptr) ++rank;
      if (rank == best_rank && rank < 4 && full != *best_name) rival = &full;
      if (rank <= best_rank) continue;
      best = {module, entry};
      best_name = &full;
      best_rank = rank;
      rival = nullptr;
    }
  }
  if (rival != nullptr)
    throw Error(fmt::format("\"{}\" is ambiguous: it may be {} or {}.", name, *best_name, *rival));
  return best;
}

const Variable* Variables::find_outer(View& view, const std::string& name) {
  auto known = view.outer_names.find(name);
  if (known == view.outer_names.end()) {
    std::optional<Variable> variable;
    if (const Found found = find_global(&view, name, &Module::values); found.module != nullptr) {
      // Any function of the module knows its variables.
      const FunctionTable& function =
          *std::find_if(tables_.functions.begin(), tables_.functions.end(),
                        [&found](const FunctionTable& f) { return &f.module == found.module; });
      variable = describe(function, function.code.entry, found.entry);
    }
    known = view.outer_names.emplace(name, std::move(variable)).first;
  }
  return known->second ? &*known->second : nullptr;
}

const Variable* Variables::find_in_ptx(View& view, const std::string& name) {
  const auto [known, is_new] = view.ptx_names.try_emplace(name);
  if (is_new) {
    PtxNames& names = ptx_names(*view.function);
    known->second = names.find(name, view.position);
    if (!known->second && name.starts_with('%'))
      known->second = names.find(name.substr(1), view.position);
  }
  return known->second ? &*known->second : nullptr;
}

const DataType* Variables::find_type(const View* view, const std::string& name) const {
  const std::string dense = without_blanks(name);
  Found found = find_global(view, dense, &Module::type_names);
  // nvcc leaves out the namespaces of structures.
  if (found.module == nullptr)
    found = find_global(view, fmt::format("::{}", last_component(dense)), &Module::type_names);
  return found.module == nullptr ? nullptr : found.module->types.at(found.entry);
}

Variable Variables::describe(const FunctionTable& function, uint32_t position, uint32_t entry) {
  const Module& module = function.module;
  const dwarf::Tree& tree = module.tree;
  const Tag tag = tree.entries[entry].tag;
  const DataType* const enumeration =
      tag == Tag::kEnumerator ? module.types.at(tree.entries[entry].parent) : nullptr;
  Variable variable = {source_name(tree.text(entry, At::kName)),
                       enumeration != nullptr ? enumeration : &module.types.of(tree, entry),
                       {},
                       tag == Tag::kParameter};
  variable.name = std::string(last_component(variable.name));
  const uint64_t bytes = variable.type->bytes;
  const Attribute* const location = tree.find(entry, At::kLocation);
  try {
    if (location != nullptr) {
      const uint32_t statement = tables_.ops[position].statement;
      variable.site = locate(function, position,
                             location->kind == Attribute::kBlock
                                 ? read_location(module, *location)
                                 : follow_location_list(function, location->number, statement),
                             bytes);
    } else if (const Attribute* value = tree.find(entry, At::kConstValue)) {
      variable.site.pieces = {constant_piece(*value, bytes)};
    }
  } catch (const Error& error) {
    variable.site = {.error = error.what()};
  }
  if (variable.site.is_indirect && tree.number(entry, At::kAddressClass) == kLocalAddressClass)
    variable.site.space = ptx::Space::kLocal;
  return variable;
}

Site Variables::locate(const FunctionTable& function, uint32_t position, const LocationParts& parts,
                       uint64_t bytes) {
  PtxNames& names = ptx_names(function);
  Site site;
  for (const LocationPart& part : parts) {
    const uint64_t wanted = part.bytes != 0 ? part.bytes : bytes;
    if (part.kind == LocationPart::kConstant) {
      site.pieces.push_back(constant_piece(part.number, true, wanted));
      continue;
    }
    const std::optional<Variable> named =
        part.kind == LocationPart::kMissing ? std::nullopt : names.find(part.name, position);
    if (named && part.kind != LocationPart::kRegister && part.bytes == 0) {
      site = named->site;
      site.offset += part.number;
      site.is_indirect = part.kind == LocationPart::kAtRegister;
      if (site.is_indirect) {
        site.in_memory = true;
      } else if (!site.in_memory && part.number != 0) {
        return {};
      } else if (site.space == ptx::Space::kParam && part.number == 0) {
        const std::optional<Variable> copy = names.find_loaded(part.name, position);
        if (copy && named->type->bytes == bytes && named->type->is_scalar())
          site.pieces = copy->site.pieces;
      }
      return site;
    }
    if (!named || part.kind != LocationPart::kRegister || named->site.pieces.empty()) {
      site.pieces.push_back({Piece::kMissing, wanted});
      continue;
    }
    site.is_read_only = named->site.is_read_only;
    uint64_t left = wanted;
    for (Piece piece : named->site.pieces) {
      piece.bytes = std::min(piece.bytes, left);
      left -= piece.bytes;
      site.pieces.push_back(piece);
    }
    if (left != 0) site.pieces.push_back({Piece::kMissing, left});
  }
  return site;
}

}  // namespace heddle::debug
