#include "ptx_frontend/isa/passing.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "ptx_frontend/exec/access.h"
#include "ptx_frontend/isa/primitives.h"

namespace heddle::ptx {
namespace {

Value register_at(uint32_t index) { return {Value::kRegister, index}; }

Values registers_from(uint32_t first, uint32_t count) {
  Values values;
  for (uint32_t i = 0; i < count; ++i) values.push_back(register_at(first + i));
  return values;
}

void append_words(Decoder& d, Value value, Values& words) {
  const VectorTarget target = d.target();
  if (d.storage(value) == Storage::kPredicate) {
    words.push_back(d.step(select_handler(Storage::kWord, target), Storage::kWord,
                           {d.word(1), d.word(0), value}));
  } else if (d.storage(value) == Storage::kWide) {
    words.push_back(d.step(low_word_handler(target), Storage::kWord, {value}));
    words.push_back(d.step(high_word_handler(target), Storage::kWord, {value}));
  } else {
    words.push_back(value);
  }
}

// Returns the words that are left.
std::span<const Value> take_words(Decoder& d, Value result, std::span<const Value> words) {
  if (d.storage(result) == Storage::kWide) {
    d.emit(join_handler(d.target()), {result}, {words[0], words[1]});
    return words.subspan(2);
  }
  if (d.storage(result) == Storage::kPredicate) {
    d.emit(is_nonzero_handler(d.target()), {result}, {words[0]});
  } else {
    d.emit_move(result, words[0]);
  }
  return words.subspan(1);
}

void access_local_word(Decoder& d, AccessKind kind, uint32_t offset, Value word) {
  const Access access = {kind, Space::kLocal};
  const Value address = d.local_address(offset, Storage::kWord, false);
  const Handler handler = access_handler(access, d.target());
  ir::Instruction& instruction = kind == AccessKind::kLoad ? d.emit(handler, {word}, {address})
                                                           : d.emit(handler, {}, {address, word});
  instruction.access = access;
  instruction.role = ir::Role::kAccess;
}

// The words of a parameter, wherever it lives.
Values words_of(Decoder& d, const Binding& binding) {
  const ast::Variable& declaration = *binding.declaration;
  if (binding.kind == Binding::kCallParameter) {
    return registers_from(binding.index, word_count(declaration));
  }
  Values words;
  if (binding.kind == Binding::kRegister) {
    for (const Value value : registers_from(binding.index, register_count(declaration))) {
      append_words(d, value, words);
    }
    return words;
  }
  for (uint32_t i = 0; i < word_count(declaration); ++i) {
    words.push_back(d.temporary(Storage::kWord));
    access_local_word(d, AccessKind::kLoad, binding.index + 4 * i, words.back());
  }
  return words;
}

void assign_words(Decoder& d, const Binding& binding, std::span<const Value> words) {
  if (binding.kind == Binding::kRegister) {
    for (uint32_t i = 0; !words.empty(); ++i)
      words = take_words(d, register_at(binding.index + i), words);
  } else if (binding.kind == Binding::kLocal) {
    for (uint32_t i = 0; i < words.size(); ++i) {
      access_local_word(d, AccessKind::kStore, binding.index + 4 * i, words[i]);
    }
  }
}

bool takes_address(const ast::Scope& scope, std::string_view name) {
  return std::any_of(
      scope.statements.begin(), scope.statements.end(), [name](const auto& statement) {
        if (const auto* inner = std::get_if<ast::Scope>(&statement))
          return takes_address(*inner, name);
        const auto* instruction = std::get_if<ast::Instruction>(&statement);
        if (instruction == nullptr || instruction->opcode == "call") return false;
        const auto& operands = instruction->operands;
        return std::any_of(operands.begin(), operands.end(), [name](const ast::Operand& operand) {
          return operand.name == name && operand.kind != ast::Operand::kAddress;
        });
      });
}

// A .param stays in the words that it came in, unless its address is taken.
Formal declare_formal(FunctionBuilder& builder, const ast::Variable& variable,
                      uint32_t first_word) {
  Binding binding = {Binding::kCallParameter, first_word, &variable};
  if (is_unsized(variable)) {
    binding = {Binding::kRegister, builder.add_registers(Storage::kWide, 1, variable.name.position),
               &unsized_parameter_register()};
  } else if (variable.space == Space::kRegister) {
    binding.kind = Binding::kRegister;
    binding.index = builder.add_registers(storage_of(variable.type), register_count(variable),
                                          variable.name.position);
  } else if (takes_address(*builder.source.body, variable.name.text)) {
    binding.kind = Binding::kLocal;
    binding.index = builder.add_local(variable);
  }
  builder.bind(variable.name, binding);
  return {binding, first_word};
}

std::optional<Binding> whole_parameter(Decoder& d, const ast::Operand& operand,
                                       const ast::Variable& formal) {
  if (operand.kind != ast::Operand::kName) return std::nullopt;
  const std::optional<Binding> binding = d.builder().find(operand.name);
  if (!binding || binding->declaration == nullptr || binding->declaration->space != Space::kParam) {
    return std::nullopt;
  }
  if (binding->kind == Binding::kKernelParameter) {
    d.builder().refuse(operand.position, "a kernel's parameter as the argument of a call");
  }
  if (word_count(*binding->declaration) != word_count(formal)) {
    d.fail(operand, fmt::format("'{}' has {} bytes, but the function's '{}' has {}", operand.name,
                                binding->declaration->bytes, formal.name.text, formal.bytes));
  }
  return binding;
}

// The scalars that stand for `formal`, and their type.
std::pair<std::vector<ast::Operand>, Type> scalars_for(const Decoder& d,
                                                       const ast::Operand& operand,
                                                       const ast::Variable& formal) {
  if (formal.is_array) d.fail(operand, fmt::format("'{}' needs a .param array", formal.name.text));
  return {d.elements(operand, register_count(formal)),
          formal.type == Type::kB128 ? Type::kB64 : formal.type};
}

// Where an element starts in its parameter.
uint32_t checked_offset(const Decoder& d, const ast::Operand& address, int64_t offset, Type type) {
  const uint64_t bytes = d.binding(address).declaration->bytes;
  if (offset < 0 || static_cast<uint64_t>(offset) + bytes_of(type) > align_up(bytes, 4)) {
    d.fail(address,
           fmt::format("this access lies outside the {} bytes of '{}'", bytes, address.name));
  }
  return offset;
}

// The word of a parameter that holds the byte at `offset`.
Value word_at(Decoder& d, const Binding& parameter, uint32_t offset) {
  if (parameter.kind == Binding::kCallParameter) return register_at(parameter.index + offset / 4);
  const Value word = d.temporary(Storage::kWord);
  access_local_word(d, AccessKind::kLoad, parameter.index + offset / 4 * 4, word);
  return word;
}

// Gives up to four bytes, in the low end of a word. Those of a packed structure may lie in two.
Value read_field(Decoder& d, const Binding& parameter, uint32_t offset, uint32_t bytes) {
  const uint32_t skipped = offset % 4;
  const Value word = word_at(d, parameter, offset);
  if (skipped == 0) return word;
  const Value low =
      d.step(extract_handler(d.target()), Storage::kWord, {word, d.word(8 * skipped)});
  if (skipped + bytes <= 4) return low;
  const uint32_t shift = 8 * (4 - skipped);
  return d.step(insert_handler(d.target()), Storage::kWord,
                {low, word_at(d, parameter, offset + 4), d.word(shift), d.word(~0U << shift)});
}

void write_field(Decoder& d, const Binding& parameter, uint32_t offset, uint32_t bytes,
                 Value field) {
  const uint32_t skipped = offset % 4;
  if (const uint32_t room = 4 - skipped; bytes > room) {
    const Value rest =
        d.step(extract_handler(d.target()), Storage::kWord, {field, d.word(8 * room)});
    write_field(d, parameter, offset + room, bytes - room, rest);
    bytes = room;
  }
  const Value word = word_at(d, parameter, offset);
  if (bytes == 4) {
    d.emit_move(word, field);
  } else {
    const uint32_t mask = ((1U << 8 * bytes) - 1) << 8 * skipped;
    d.emit(insert_handler(d.target()), {word}, {word, field, d.word(8 * skipped), d.word(mask)});
  }
  if (parameter.kind == Binding::kLocal) {
    access_local_word(d, AccessKind::kStore, parameter.index + offset - skipped, word);
  }
}

}  // namespace

void receive_parameters(Decoder& d) {
  FunctionBuilder& builder = d.builder();
  const ast::Signature& signature = builder.source.signature;
  const ast::Variable* const last =
      signature.parameters.empty() ? nullptr : &signature.parameters.back();
  const auto reserve = [&](const std::vector<ast::Variable>& formals) {
    uint32_t words = 0;
    for (const ast::Variable& formal : formals) {
      if (is_unsized(formal) && &formal != last) {
        builder.fail(formal.name.position, "only the last parameter may have no size");
      }
      builder.add_registers(Storage::kWord, word_count(formal), formal.name.position);
      words += word_count(formal);
    }
    return words;
  };
  builder.function.parameter_words = reserve(signature.parameters);
  builder.function.result_words = reserve(signature.results);

  uint32_t word = 0;
  for (const ast::Variable& parameter : signature.parameters) {
    assign_words(d, declare_formal(builder, parameter, word).binding,
                 registers_from(word, word_count(parameter)));
    word += word_count(parameter);
  }
  for (const ast::Variable& result : signature.results) {
    builder.results.push_back(declare_formal(builder, result, word));
    word += word_count(result);
  }
}

void emit_return(Decoder& d) {
  for (const Formal& result : d.builder().results) {
    if (result.binding.kind == Binding::kCallParameter) continue;
    uint32_t word = result.first_word;
    for (const Value value : words_of(d, result.binding)) d.emit_move(register_at(word++), value);
  }
  ir::Instruction& instruction = d.emit(nullptr, {}, {});
  instruction.flow = d.builder().source.is_kernel ? Flow::kExit : Flow::kReturn;
  instruction.role = ir::Role::kOpaque;
}

Values argument_words(Decoder& d, const ast::Operand& argument, const ast::Variable& formal) {
  if (const auto binding = whole_parameter(d, argument, formal)) return words_of(d, *binding);
  Values words;
  const auto [scalars, type] = scalars_for(d, argument, formal);
  for (const ast::Operand& scalar : scalars) append_words(d, d.source(scalar, type), words);
  if (words.size() != word_count(formal)) d.refuse();
  return words;
}

Values unsized_argument_words(Decoder& d, const ast::Operand& argument,
                              const ast::Variable& formal) {
  const Binding binding = d.binding(argument);
  if (binding.declaration == &unsized_parameter_register()) return words_of(d, binding);
  if (argument.kind != ast::Operand::kName || binding.kind == Binding::kKernelParameter ||
      binding.declaration == nullptr || binding.declaration->space != Space::kParam) {
    d.fail(argument, fmt::format("'{}' needs a .param array", formal.name.text));
  }
  ast::Variable copy = *binding.declaration;
  copy.alignment = std::max(copy.alignment, formal.alignment);
  const uint32_t offset = d.builder().add_local(copy);
  assign_words(d, {Binding::kLocal, offset}, words_of(d, binding));
  Values words;
  append_words(d, d.local_address(offset, Storage::kWide, false), words);
  return words;
}

Values result_words(Decoder& d, const ast::Operand& result, const ast::Variable& formal) {
  const std::optional<Binding> binding = whole_parameter(d, result, formal);
  if (binding && binding->kind == Binding::kCallParameter) return words_of(d, *binding);
  Values words(word_count(formal));
  for (Value& word : words) word = d.temporary(Storage::kWord);
  return words;
}

void finish_result(Decoder& d, const ast::Operand& result, const ast::Variable& formal,
                   const Values& words) {
  if (const auto binding = whole_parameter(d, result, formal))
    return assign_words(d, *binding, words);
  std::span<const Value> rest = words;
  const auto [scalars, type] = scalars_for(d, result, formal);
  if (scalars.size() > words.size()) d.refuse();
  for (const ast::Operand& scalar : scalars)
    rest = take_words(d, d.destination(scalar, type), rest);
}

void read_parameter(Decoder& d, Value result, const ast::Operand& address, int64_t offset,
                    Type type) {
  const uint32_t start = checked_offset(d, address, offset, type);
  const uint32_t bytes = bytes_of(type);
  Values words;
  for (uint32_t at = 0; at < bytes; at += 4) {
    words.push_back(read_field(d, d.binding(address), start + at, std::min(bytes, 4U)));
  }
  if (bytes < 4) {
    d.emit(extend_handler(type, d.target()), {result}, words);
  } else {
    take_words(d, result, words);
  }
}

void write_parameter(Decoder& d, Value value, const ast::Operand& address, int64_t offset,
                     Type type) {
  const uint32_t start = checked_offset(d, address, offset, type);
  Values words;
  append_words(d, value, words);
  for (uint32_t i = 0; i < words.size(); ++i) {
    write_field(d, d.binding(address), start + 4 * i, std::min(bytes_of(type), 4U), words[i]);
  }
}

}  // namespace heddle::ptx
