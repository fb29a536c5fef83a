#include <fmt/core.h>

#include "ptx_frontend/exec/context.h"
#include "ptx_frontend/isa/decoder.h"
#include "ptx_frontend/isa/primitives.h"

namespace heddle::ptx {
namespace {

using ast::Operand;

template <class Cell>
void frame_address(const Op& op, Context& context, LaneMask lanes) {
  auto* const row = context.row<Cell>(op.operands[0]);
  const auto address = static_cast<Cell>(context.stack->variables + op.offset);
  for_each_lane(lanes, [&](unsigned lane) { row[lane] = address; });
}

bool has_register_index(const Operand& operand) {
  return operand.kind == Operand::kElement && operand.children[0].kind != Operand::kLiteral;
}

// The bytes that "a+4", "a[2]" or the constant in "a[i+2]" add to the variable's address.
uint64_t constant_offset(const Decoder& decoder, const Operand& operand, uint64_t element_bytes) {
  if (operand.kind != Operand::kElement) return operand.offset;
  const Operand& index = operand.children[0];
  if (has_register_index(operand)) return index.offset * element_bytes;
  if (!index.literal.is_integer()) decoder.fail(index, "an index must be an integer");
  return index.literal.bits * element_bytes;
}

Value add_index(Decoder& decoder, Value base, Operand index, uint64_t element_bytes) {
  const VectorTarget target = decoder.target();
  const Type type = decoder.register_type(index).value_or(Type::kS32);
  index.offset = 0;
  const Value position = decoder.source(index, Type::kS32, Fit::kWider);
  const bool wide = decoder.storage(base) == Storage::kWide;
  if (!wide) base = decoder.step(widen_handler(false, target), Storage::kWide, {base});
  const Value sum = decoder.step(widening_multiply_add(type != Type::kU32, target), Storage::kWide,
                                 {position, decoder.word(element_bytes), base});
  return wide ? sum : decoder.step(low_word_handler(target), Storage::kWord, {sum});
}

}  // namespace

void set_access(ir::Instruction& instruction, const Access& access, const Address& address) {
  instruction.access = access;
  instruction.offset = address.offset;
  instruction.mode.wide_address = address.wide;
  instruction.role = ir::Role::kAccess;
  if (access.space != Space::kGlobal && access.space != Space::kGeneric)
    instruction.unit = Unit::kShared;
}

Value Decoder::local_address(uint64_t offset, Storage storage, bool generic) {
  if (generic) offset += kLocalWindow;
  if (builder_.source.is_kernel) return immediate(storage, offset);
  const Value address = step(
      storage == Storage::kWide ? &frame_address<uint64_t> : &frame_address<uint32_t>, storage, {});
  last().offset = static_cast<int64_t>(offset);
  return address;
}

Value Decoder::wide_address(const Operand& operand) {
  if (bytes_of(register_type(operand).value_or(Type::kU64)) != 4)
    return source(operand, Type::kU64);
  return step(widen_handler(false, target()), Storage::kWide, {source(operand, Type::kU32)});
}

Value Decoder::address_of(const Operand& operand, Storage storage, bool generic) {
  const Binding found = binding(operand);
  if (operand.minus || !operand.component.empty()) {
    fail(operand, fmt::format("the address of '{}' takes no sign or element", operand.name));
  }
  if (found.kind == Binding::kFunction) {
    builder_.symbols.functions[found.index].address_taken = true;
    return immediate(storage, Symbols::function_address(found.index));
  }
  if (found.kind != Binding::kVariable && found.kind != Binding::kLocal &&
      found.kind != Binding::kKernelParameter) {
    fail(operand, fmt::format("'{}' has no address", operand.name));
  }
  const ast::Variable& declaration = *found.declaration;
  if (!declaration.opaque_type.empty()) {
    builder_.refuse(operand.position, fmt::format("'.{}'", declaration.opaque_type));
  }
  const uint64_t element_bytes = bytes_of(declaration.type) * declaration.vector;
  const uint64_t offset = constant_offset(*this, operand, element_bytes);
  Value base;
  if (found.kind == Binding::kLocal) {
    base = local_address(found.index + offset, storage, generic);
    // Checkers find the variable in the constant's id, which is its offset plus 1.
    if (base.is_register()) last().sources = {word(0)};
    builder_.function.constants.back().id = found.index + 1;
  } else if (found.kind == Binding::kKernelParameter) {
    const auto kind = generic ? Constant::kParameterAddress : Constant::kImmediate;
    base = constant({kind, storage, 0, found.index + offset});
  } else {
    const auto kind = generic ? Constant::kGenericVariable : Constant::kVariable;
    base = constant({kind, storage, found.index, offset});
  }
  return has_register_index(operand) ? add_index(*this, base, operand.children[0], element_bytes)
                                     : base;
}

Address Decoder::address(const Operand& operand, Space space) {
  if (operand.kind != Operand::kElement &&
      (operand.kind != Operand::kAddress || !operand.children.empty())) {
    fail(operand, "expected an address, such as [a+4]");
  }
  // As on silicon, the other spaces look at 32 bits.
  const bool wide = space == Space::kGeneric || space == Space::kGlobal;
  const Storage wanted = wide ? Storage::kWide : Storage::kWord;
  if (operand.name.empty()) return {immediate(wanted, operand.offset), 0, wide};

  const Binding found = binding(operand);
  if (found.kind != Binding::kRegister) {
    if (found.declaration == nullptr)
      fail(operand, fmt::format("'{}' is not a variable", operand.name));
    const Space home = found.kind == Binding::kLocal ? Space::kLocal : found.declaration->space;
    if (space != Space::kGeneric && space != home) {
      fail(operand, fmt::format("'{}' is in .{} space, not .{}", operand.name, name_of(home),
                                name_of(space)));
    }
    return {address_of(operand, wanted, space == Space::kGeneric), 0, wide};
  }

  if (operand.kind == Operand::kElement) fail(operand, "a register is not an array");
  Operand name = operand;
  name.kind = Operand::kName;
  name.offset = 0;
  const bool is_wide = bytes_of(found.declaration->type) == 8;
  Value base = checked_register(name, found, is_wide ? Type::kU64 : Type::kU32, Fit::kExact);
  if (wide && !is_wide) {
    fail(operand,
         fmt::format("'{}' has 32 bits, but a {} address needs 64", operand.name, name_of(space)));
  }
  if (is_wide && !wide) base = step(low_word_handler(target()), Storage::kWord, {base});
  return {base, operand.offset, wide};
}

}  // namespace heddle::ptx
