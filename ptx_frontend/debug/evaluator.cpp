#include "ptx_frontend/debug/evaluator.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace heddle::debug {
namespace {

using ptx::Space;

constexpr uint64_t kMaxAssignedBytes = 1 << 20;

bool is_pointer(const Datum& datum) { return datum.plain().kind == DataType::kPointer; }
Datum truth(bool value) { return Datum::of(bool_type(), value ? 1 : 0); }
Datum size_of(const DataType& type) { return Datum::of(integer_type(8, false), type.bytes); }
Datum int_of(Bits value) { return Datum::of(integer_type(4, true), value); }

}  // namespace

Datum Evaluator::evaluate(const Node& root, std::string_view text) {
  const auto is_type = [this](const std::string& word) {
    return !find_name(word, 0) && find_type(word) != nullptr;
  };
  if (std::none_of(root.doubtful_names.begin(), root.doubtful_names.end(), is_type))
    return evaluate(root);
  return evaluate(parse_expression(text, is_type));
}

Datum Evaluator::evaluate(const Node& node) {
  switch (node.kind) {
    case Node::kLiteral:
      return node.literal;
    case Node::kName:
      return name(node);
    case Node::kRegister:
      return register_named(node.name);
    case Node::kMember:
      return member(node);
    case Node::kIndex:
      return index(node);
    case Node::kRepeat:
      return repeat(node);
    case Node::kBinary: {
      const Datum left = scalar(operand(node, 0));
      return binary(node.operation, left, scalar(operand(node, 1)));
    }
    case Node::kBoth:
    case Node::kEither:
      return logical(node);
    case Node::kChoice:
      return choose(node);
    case Node::kSequence:
      evaluate(node.operands[0]);
      return evaluate(node.operands[1]);
    case Node::kAssign:
    case Node::kAssignAfter:
      return assign(node);
    case Node::kSize:
      return size_of(*dry_operand(node, 0).type);
    case Node::kTypeSize:
      return size_of(resolve(node.type));
    default:
      return unary(node);
  }
}

Datum Evaluator::referent(const Datum& datum) const {
  return datum.plain().kind == DataType::kReference ? access_.follow(access_.load(datum)) : datum;
}

Datum Evaluator::scalar(const Datum& datum) {
  const DataType& type = datum.plain();
  if (type.kind == DataType::kArray) return address_of(datum.element(0));
  if (type.kind == DataType::kFunction) return address_of(datum);
  if (!type.is_scalar()) throw Error("Argument to arithmetic operation not a number or boolean.");
  Datum value = access_.load(datum);
  if (datum.bit_count != 0 && datum.bit_count < 32) value.type = &integer_type(4, true);
  return value;
}

uint64_t Evaluator::generic_address(const Datum& scalar) const {
  if (is_pointer(scalar)) return access_.follow(scalar).address;
  return convert(scalar, integer_type(8, false)).value;
}

bool Evaluator::is_true(const Datum& datum) {
  const Datum value = scalar(referent(datum));
  return is_pointer(value) ? generic_address(value) != 0 : is_nonzero(value);
}

Datum Evaluator::dry_operand(const Node& node, size_t index) {
  const bool was_dry = std::exchange(access_.is_dry, true);
  const Datum datum = operand(node, index);
  access_.is_dry = was_dry;
  return datum;
}

// As in GDB, '.' and "->" may stand for each other.
Datum Evaluator::member(const Node& node) {
  Datum whole = operand(node, 0);
  if (is_pointer(whole) || whole.plain().kind == DataType::kArray)
    whole = access_.follow(scalar(whole));
  if (whole.plain().kind != DataType::kRecord)
    throw Error("Attempt to extract a component of a value that is not a structure.");
  if (const std::optional<Datum> found = whole.find_member(node.name)) return *found;
  throw Error(fmt::format("There is no member named {}.", node.name));
}

Datum Evaluator::index(const Node& node) {
  const Datum whole = operand(node, 0);
  const Datum number = scalar(operand(node, 1));
  const DataType& type = whole.plain();
  if (type.kind != DataType::kArray && type.kind != DataType::kPointer)
    throw Error(fmt::format("cannot subscript something of type `{}'", type_name(*whole.type)));
  if (!number.plain().is_integral()) throw Error("The subscript is not an integer.");
  if (type.kind == DataType::kPointer)
    return dereference(binary(Operator::kAdd, scalar(whole), number));
  if (whole.home != Datum::kMemory && number.value >= type.count)
    throw Error("no such vector element");
  return whole.element(number.value);
}

Datum Evaluator::repeat(const Node& node) {
  Datum first = operand(node, 0);
  const Datum count = scalar(operand(node, 1));
  if (first.home != Datum::kMemory || first.bit_count != 0)
    throw Error("Only values in memory can be extended with '@'.");
  if (!count.plain().is_integral() ||
      (static_cast<__int128_t>(count.value) <= 0 && !access_.is_dry))
    throw Error("Non-positive repeat count.");
  if (count.value > INT64_MAX / std::max<uint64_t>(first.type->bytes, 1))
    throw Error("The repeat count is too large.");
  first.type = &keep(array_of(*first.type, count.value));
  return first;
}

Datum Evaluator::unary(const Node& node) {
  const Datum datum = operand(node, 0);
  if (node.kind == Node::kDereference) return dereference(datum);
  if (node.kind == Node::kAddress) return address_of(datum);
  if (node.kind == Node::kCast) return cast(datum, resolve(node.type));
  if (node.kind == Node::kNot) return truth(!is_true(datum));
  const Datum number = scalar(datum);
  if (node.kind == Node::kComplement) return apply(Operator::kXor, number, int_of(~Bits{0}));
  return apply(Operator::kMultiply, number, int_of(node.kind == Node::kNegate ? ~Bits{0} : 1));
}

Datum Evaluator::logical(const Node& node) {
  const bool decisive = node.kind == Node::kEither;
  for (const Node& part : node.operands) {
    if (is_true(evaluate(part)) == decisive) return truth(decisive);
  }
  return truth(!decisive);
}

Datum Evaluator::choose(const Node& node) {
  const bool is_first = is_true(operand(node, 0));
  const Datum chosen = operand(node, is_first ? 1 : 2);
  const DataType& other = dry_operand(node, is_first ? 2 : 1).plain();
  if (!chosen.plain().is_arithmetic() || !other.is_arithmetic() ||
      chosen.plain().name == other.name)
    return chosen;
  return convert(scalar(chosen), common_type(*chosen.type, other));
}

Datum Evaluator::assign(const Node& node) {
  const Datum target = operand(node, 0);
  Datum source = operand(node, 1);
  if (target.plain().is_scalar()) {
    const Datum old = node.operation == Operator::kAbsent ? target : scalar(target);
    if (node.operation != Operator::kAbsent) source = binary(node.operation, old, scalar(source));
    access_.store(target, scalar(cast(source, *target.type)).value);
    return node.kind == Node::kAssignAfter ? old : target;
  }
  if (node.operation != Operator::kAbsent)
    throw Error("Argument to arithmetic operation not a number or boolean.");
  source = cast(source, *target.type);
  if (target.type->bytes > kMaxAssignedBytes) throw Error("At most 1 MiB can be assigned at once.");
  std::vector<uint8_t> bytes(target.type->bytes);
  access_.read(source, bytes);
  access_.write(target, bytes);
  return target;
}

Datum Evaluator::dereference(const Datum& datum) {
  const DataType& type = datum.plain();
  if (type.kind == DataType::kArray) return datum.element(0);
  if (type.kind == DataType::kInteger)
    return Datum::at(integer_type(4, true), generic_address(scalar(datum)), Space::kGeneric);
  if (type.kind != DataType::kPointer)
    throw Error("Attempt to take contents of a non-pointer value.");
  if (type.target->plain().kind == DataType::kVoid)
    throw Error("Attempt to dereference a generic pointer.");
  return access_.follow(scalar(datum));
}

Datum Evaluator::address_of(const Datum& datum) {
  Space space = datum.space;
  uint64_t offset = datum.address;
  if (datum.home == Datum::kPieces && datum.site->in_memory && !datum.site->is_indirect) {
    space = datum.site->space;
    offset += datum.site->offset;
  } else if (datum.home == Datum::kMemory && datum.bit_count == 0) {
    offset -= access_.start_of(space);
  } else {
    throw Error("Attempt to take address of value not located in memory.");
  }
  const bool is_marked = space == Space::kGlobal || space == datum.type->qualified_space();
  return Datum::of(keep(pointer_to(is_marked ? *datum.type : keep(in_space(*datum.type, space)))),
                   offset);
}

Datum Evaluator::binary(Operator operation, const Datum& left, const Datum& right) {
  if (!is_pointer(left) && !is_pointer(right)) {
    const bool divides = operation == Operator::kDivide || operation == Operator::kRemainder;
    return apply(access_.is_dry && divides ? Operator::kMultiply : operation, left, right);
  }
  const DataType& address = integer_type(8, false);
  if (is_pointer(left) && is_pointer(right)) {
    const Datum a = Datum::of(address, generic_address(left));
    const Datum b = Datum::of(address, generic_address(right));
    if (is_comparison(operation)) return apply(operation, a, b);
    const uint64_t step = left.plain().target->bytes;
    if (operation == Operator::kSubtract && step == right.plain().target->bytes) {
      const DataType& difference = integer_type(8, true);
      return apply(Operator::kDivide, convert(apply(operation, a, b), difference),
                   Datum::of(difference, std::max<uint64_t>(step, 1)));
    }
  }
  const Datum& pointer = is_pointer(left) ? left : right;
  const Datum& number = is_pointer(left) ? right : left;
  if (number.plain().is_integral()) {
    if (is_comparison(operation)) {
      // The start of shared memory is no null pointer.
      const Datum value =
          Datum::of(address, number.value == 0 ? generic_address(pointer) : pointer.value);
      return is_pointer(left) ? apply(operation, value, number) : apply(operation, number, value);
    }
    if (operation == Operator::kAdd || (operation == Operator::kSubtract && is_pointer(left))) {
      const Bits step = number.value * pointer.plain().target->bytes;
      return Datum::of(
          *pointer.type,
          static_cast<uint64_t>(pointer.value + (operation == Operator::kAdd ? step : -step)));
    }
  }
  throw Error("Argument to arithmetic operation not a number or boolean.");
}

Datum Evaluator::cast(const Datum& datum, const DataType& type) {
  const DataType& to = type.plain();
  if (to.kind == DataType::kVoid) return Datum::of(type, 0);
  if (datum.plain().name == kUntypedData) {
    if (to.kind == DataType::kPointer)
      throw Error("The variable's type is unknown. Cast its address instead.");
    return datum.part(type, 0);
  }
  if (!to.is_scalar()) {
    const DataType& from = datum.plain();
    if (from.kind == to.kind && from.bytes == to.bytes && from.name == to.name)
      return datum.part(type, 0);
    if (const std::optional<Datum> base = datum.find_member(to.name, true)) return *base;
    throw Error("Invalid cast.");
  }
  if (datum.plain().kind == DataType::kRecord) throw Error("Invalid cast.");
  if (to.kind == DataType::kBool) return Datum::of(type, is_true(datum) ? 1 : 0);
  const Datum value = scalar(datum);
  if (to.kind == DataType::kPointer) return cast_to_pointer(value, type);
  return convert(is_pointer(value) ? Datum::of(integer_type(8, false), value.value) : value, type);
}

Datum Evaluator::cast_to_pointer(const Datum& scalar, const DataType& type) {
  if (scalar.plain().kind == DataType::kFloat) throw Error("Invalid cast.");
  const DataType& target = *type.plain().target;
  uint64_t address = generic_address(scalar);
  if (is_pointer(scalar) && address != 0) {
    if (const auto base = access_.follow(scalar).find_member(target.plain().name, true))
      address = base->address;
  }
  // Any small number is an offset in the space already.
  const uint64_t start = access_.start_of(target.qualified_space());
  if (start == 0 || address < ptx::kWindowBytes) return Datum::of(type, address);
  if (address - start >= ptx::kWindowBytes) {
    throw Error(fmt::format("The address {:#x} is not in {} memory.", address,
                            name_of(target.qualified_space())));
  }
  return Datum::of(type, address - start);
}

}  // namespace heddle::debug
