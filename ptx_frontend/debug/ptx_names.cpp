#include "ptx_frontend/debug/ptx_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "ptx_frontend/link/kernel_linker.h"

namespace heddle::debug {
namespace {

using ptx::Space;
using ptx::ir::Declaration;

constexpr uint32_t kWordRow = row_bytes(ptx::Storage::kWord);

// Which of the declaration's names it is.
std::optional<uint32_t> number_in(const Declaration& declaration, std::string_view name) {
  if (!name.starts_with(declaration.name)) return std::nullopt;
  const std::string_view digits = name.substr(declaration.name.size());
  if (declaration.count == 0) return digits.empty() ? std::optional(0U) : std::nullopt;
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  const bool is_number = error == std::errc() && end == digits.end();
  if (!is_number || number >= declaration.count || (digits[0] == '0' && digits.size() > 1))
    return std::nullopt;
  return number;
}

uint32_t registers_in_each(const Declaration& declaration) {
  return declaration.type == ptx::Type::kB128 ? 2 : declaration.vector;
}

Site words_from(uint32_t first, uint64_t bytes) {
  Site site;
  for (uint32_t word = 0; word < (bytes + 3) / 4; ++word)
    site.pieces.push_back({Piece::kRegister, 4, (first + word) * kWordRow});
  return site;
}

}  // namespace

PtxNames::PtxNames(const Symbols::Tables& tables, const FunctionTable& function)
    : tables_(tables), function_(function), body_(function.code.source->translation.function) {
  uint32_t position = function.code.entry;
  for (const ptx::ir::Block& block : body_.blocks) {
    block_starts_.push_back(position);
    for (const ptx::ir::Instruction& instruction : block.instructions) {
      for_each_use(instruction, [&](ptx::ir::Value value) {
        mentions_[value.index].push_back({position, true, false, false});
      });
      for (const ptx::ir::Value result : instruction.results)
        mentions_[result.index].push_back({position, false, true, instruction.guarded()});
      ++position;
    }
  }
  block_starts_.push_back(position);
}

std::optional<Variable> PtxNames::find(std::string_view name, uint32_t position) {
  for (size_t i = body_.declarations.size(); i-- > 0;) {
    const Declaration& known = body_.declarations[i];
    const std::optional<uint32_t> number = number_in(known, name);
    if (number && is_visible(known, position)) return describe(known, *number, position);
  }
  const ptx::Symbols& symbols = *tables_.kernel.code->symbols;
  const std::optional<ptx::Symbol> symbol =
      symbols.find(linked_function(symbols, function_.code.address)->module, name);
  if (!symbol || symbol->kind != ptx::Symbol::kVariable) return std::nullopt;
  const ptx::ast::Variable& declared = *symbols.variables[symbol->index].declaration;
  return Variable{std::string(name),
                  &type_for(declared.type, declared.vector, declared.is_array, declared.bytes),
                  site_of_symbol(symbol->index)};
}

std::vector<Variable> PtxNames::registers(uint32_t position) {
  std::vector<Variable> found;
  for (const Declaration& declaration : body_.declarations) {
    if (declaration.home != Declaration::kRegisters || !is_visible(declaration, position)) continue;
    const uint32_t each = registers_in_each(declaration);
    const uint32_t end = declaration.index + std::max(declaration.count, 1U) * each;
    for (auto used = mentions_.lower_bound(declaration.index);
         used != mentions_.end() && used->first < end;) {
      const uint32_t number = (used->first - declaration.index) / each;
      Variable variable = describe(declaration, number, position);
      // An inner declaration hides an outer one.
      if (declaration.count == 0)
        std::erase_if(found, [&](const Variable& outer) { return outer.name == variable.name; });
      found.push_back(std::move(variable));
      used = mentions_.lower_bound(declaration.index + (number + 1) * each);
    }
  }
  return found;
}

std::vector<Variable> PtxNames::variables(uint32_t position) {
  const ptx::ast::Signature& signature =
      linked_function(*tables_.kernel.code->symbols, function_.code.address)
          ->declaration->signature;
  std::vector<Variable> found;
  for (size_t i = 0; i < body_.declarations.size(); ++i) {
    const Declaration& declaration = body_.declarations[i];
    const bool is_argument = i < signature.parameters.size();
    const bool is_in_body = i >= signature.parameters.size() + signature.results.size();
    if (is_argument || (is_in_body && declaration.home != Declaration::kRegisters &&
                        is_visible(declaration, position))) {
      found.push_back(describe(declaration, 0, position));
      found.back().is_argument = is_argument;
    }
  }
  return found;
}

Site PtxNames::result() const { return words_from(body_.parameter_words, 4 * body_.result_words); }

std::optional<Variable> PtxNames::find_loaded(std::string_view parameter, uint32_t position) {
  if (function_.code.source->frame->reuses_rows) return std::nullopt;
  const std::vector<Statement>& statements = function_.outline.statements;
  const auto loads = [parameter](const Statement& s) { return s.loaded == parameter; };
  const auto load = std::find_if(statements.begin(), statements.end(), loads);
  const uint32_t passed = std::min(function_.body, tables_.ops[position].statement);
  if (load - statements.begin() >= passed || std::any_of(load + 1, statements.end(), loads))
    return std::nullopt;
  const auto writes = [load](const Statement& s) { return s.result == load->result; };
  if (std::count_if(statements.begin(), statements.end(), writes) != 1) return std::nullopt;
  return find(load->result, position);
}

bool PtxNames::is_visible(const Declaration& declaration, uint32_t position) const {
  const TextPlace declared = text_place(declaration.position);
  const auto end = function_.outline.scope_ends.find(declared);
  if (end == function_.outline.scope_ends.end()) return true;
  const TextPlace here = function_.outline.statements[tables_.ops[position].statement].place;
  return here > declared && here <= end->second;
}

Variable PtxNames::describe(const Declaration& declaration, uint32_t number, uint32_t position) {
  Variable variable = {
      declaration.count == 0 ? std::string(declaration.name)
                             : fmt::format("{}{}", declaration.name, number),
      &type_for(declaration.type, declaration.vector, declaration.is_array, declaration.bytes)};
  Site& site = variable.site;
  if (declaration.home == Declaration::kRegisters) {
    const uint32_t each = registers_in_each(declaration);
    for (uint32_t i = 0; i < each; ++i) {
      site.pieces.push_back(
          piece_of(declaration.index + number * each + i, variable.type->bytes / each, position));
    }
    site.is_read_only = function_.code.source->frame->reuses_rows;
  } else if (declaration.home == Declaration::kCallWords) {
    site = words_from(declaration.index, declaration.bytes);
  } else if (declaration.home == Declaration::kSymbol) {
    site = site_of_symbol(declaration.index);
  } else {
    site = {true, declaration.home == Declaration::kStack ? Space::kLocal : Space::kParam,
            declaration.index};
  }
  return variable;
}

const DataType& PtxNames::type_for(ptx::Type element, uint32_t vector, bool is_array,
                                   uint64_t bytes) {
  if (!is_array && vector == 1) return type_of(element);
  const auto [known, is_new] =
      types_.try_emplace({static_cast<uint64_t>(element), vector, is_array, bytes});
  DataType& type = known->second;
  if (!is_new) return type;
  // A compiler declares every array and structure as bytes. Indexing those would mislead.
  if (element == ptx::Type::kB8 && function_.module.is_compiled)
    return type = {DataType::kOpaque, std::string(kUntypedData), bytes};
  if (is_array) {
    const DataType& each = type_for(element, vector, false, 0);
    return type = array_of(each, bytes / each.bytes);
  }
  type = {DataType::kRecord, fmt::format("v{}_{}", vector, name_of(element))};
  for (uint32_t i = 0; i < vector; ++i) {
    const std::string name = i < 4 ? std::string(1, "xyzw"[i]) : fmt::format("e{}", i);
    type.members.push_back({name, &type_of(element), type.bytes});
    type.bytes += type_of(element).bytes;
  }
  return type;
}

Site PtxNames::site_of_symbol(uint32_t symbol) const {
  for (const ptx::Extent& extent : tables_.kernel.code->variables) {
    if (extent.symbol != symbol) continue;
    return {true, extent.space, extent.offset, false,
            extent.space == Space::kShared && extent.bytes == 0};
  }
  return {};
}

Piece PtxNames::piece_of(uint32_t index, uint64_t bytes, uint32_t position) const {
  const ptx::FrameLayout& frame = *function_.code.source->frame;
  if (!mentions_.contains(index) ||
      (frame.reuses_rows && !(is_live(index, position) && is_in_order(index, position)))) {
    return {Piece::kMissing, bytes};
  }
  return {Piece::kRegister, bytes, frame.offsets[index], body_.registers[index]};
}

// The optimiser keeps every write to a register that is still to be read, and keeps its row.
bool PtxNames::is_live(uint32_t index, uint32_t position) const {
  const std::vector<Mention>& mentions = mentions_.at(index);
  std::vector<bool> seen(body_.blocks.size());
  for (std::vector<std::pair<uint32_t, uint32_t>> pending = {{block_at(position), position}};
       !pending.empty();) {
    const auto [block, start] = pending.back();
    pending.pop_back();
    auto mention =
        std::partition_point(mentions.begin(), mentions.end(),
                             [from = start](const Mention& m) { return m.position < from; });
    const auto is_inside = [&, end = block_starts_[block + 1]] {
      return mention != mentions.end() && mention->position < end;
    };
    while (is_inside() && mention->is_guarded) ++mention;
    if (is_inside()) {
      if (mention->reads) return true;
      continue;
    }
    for_each_successor(body_.blocks[block], [&](uint32_t next) {
      if (!seen[next]) pending.emplace_back(next, block_starts_[next]);
      seen[next] = true;
    });
  }
  return false;
}

// No write has been moved across the position.
bool PtxNames::is_in_order(uint32_t index, uint32_t position) const {
  const uint32_t block = block_at(position);
  const ptx::Code& code = *tables_.kernel.code;
  const uint32_t here =
      code.origins[position].position.line == 0 ? kNone : tables_.ops[position].statement;
  const std::vector<Mention>& mentions = mentions_.at(index);
  return std::none_of(mentions.begin(), mentions.end(), [&](const Mention& mention) {
    if (!mention.writes || block_at(mention.position) != block) return false;
    const uint32_t there = tables_.ops[mention.position].statement;
    return there != here && (there < here) != (mention.position < position);
  });
}

uint32_t PtxNames::block_at(uint32_t position) const {
  return std::upper_bound(block_starts_.begin(), block_starts_.end(), position) -
         block_starts_.begin() - 1;
}

}  // namespace heddle::debug
