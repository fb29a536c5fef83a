#include <fmt/core.h>

#include "ptx_frontend/isa/primitives.h"
#include "ptx_frontend/isa/semantics.h"

namespace heddle::ptx {
namespace {

using ast::Operand;

struct Side {
  std::vector<Operand> scalars;
  Type type;
};

// An operand of mov is a scalar, or a vector that is the type's size in all.
Side side_of(const Decoder& d, const Operand& operand) {
  const size_t declared = d.has("v2") ? 2 : d.has("v4") ? 4 : 0;
  if (declared != 0) return {d.elements(operand, declared), d.type()};
  size_t count = operand.kind == Operand::kVector ? operand.children.size() : 1;
  if (operand.component.empty() && d.register_type(operand)) {
    count = register_count(*d.binding(operand).declaration);
  }
  if (count == 1 && d.type() != Type::kB128) return {d.elements(operand, 1), d.type()};
  if (class_of(d.type()) != TypeClass::kBits || (count != 2 && count != 4) ||
      count > bytes_of(d.type())) {
    d.fail(operand, fmt::format("this operand does not make up a .{}", name_of(d.type())));
  }
  return {d.elements(operand, count), type_with(TypeClass::kBits, bytes_of(d.type()) / count)};
}

void decode_mov(Decoder& d) {
  const Side to = side_of(d, d[0]);
  const Side from = side_of(d, d[1]);
  Values values;
  for (const Operand& scalar : from.scalars) values.push_back(d.source(scalar, from.type));
  values = resize(d, values, bytes_of(from.type), bytes_of(to.type));
  if (values.size() > 1) {
    // All are read before any is written.
    for (Value& value : values) {
      const Storage storage = d.storage(value);
      value = d.step(move_handler(storage, d.target()), storage, {value});
      d.last().role = ir::Role::kMove;
    }
  }
  for (size_t i = 0; i < values.size(); ++i)
    d.emit_move(d.destination(to.scalars[i], to.type), values[i]);
}

// The generic address of a space's address 0.
Value window_of(Decoder& d, Space space) {
  if (space == Space::kConst) return d.constant({Constant::kDataAddress, Storage::kWide});
  if (space == Space::kParam) return d.constant({Constant::kParameterAddress, Storage::kWide});
  return d.immediate(Storage::kWide, space == Space::kShared ? kSharedWindow : kLocalWindow);
}

void decode_cvta(Decoder& d) {
  const Space space = d.space();
  const Value result = d.destination(d[0], Type::kU64);
  if (!d.has("to") && !d[1].name.empty() && !d.register_type(d[1])) {
    const Binding variable = d.binding(d[1]);
    const bool matches =
        variable.kind == Binding::kLocal
            ? space == Space::kLocal || variable.declaration->space == space
            : variable.declaration != nullptr && variable.declaration->space == space;
    if (!matches) d.fail(d[1], fmt::format("'{}' is not in .{} space", d[1].name, name_of(space)));
    return d.emit_move(result, d.address_of(d[1], Storage::kWide, true));
  }
  const Value address = d.source(d[1], Type::kU64);
  if (space == Space::kGlobal) return d.emit_move(result, address);
  const Handler handler = d.has("to") ? subtract_handler(Storage::kWide, d.target())
                                      : add_handler(Storage::kWide, d.target());
  d.emit(handler, {result}, {address, window_of(d, space)});
}

void test_space(const Op& op, Context& context, LaneMask lanes) {
  const Launch& launch = *context.launch;
  LaneMask inside = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    const uint64_t address = context.row<uint64_t>(op.operands[1])[lane];
    const Space space = address - kSharedWindow < kWindowBytes                   ? Space::kShared
                        : address - kLocalWindow < kWindowBytes                  ? Space::kLocal
                        : address - launch.data_address < context.constant_bytes ? Space::kConst
                        : address - launch.parameter_address < launch.parameters.size()
                            ? Space::kParam
                            : Space::kGlobal;
    // The parameters' window lies inside the global one.
    const bool matches =
        space == op.access.space || (space == Space::kParam && op.access.space == Space::kGlobal);
    if (matches) inside |= 1U << lane;
  });
  context.set_predicate(op.operands[0], inside, lanes);
}

void decode_isspacep(Decoder& d) {
  const Value address = d.wide_address(d[1]);
  d.emit(&test_space, {d.destination(d[0], Type::kPred)}, {address}).access.space = d.space();
}

}  // namespace

void add_move_rows(InstructionTable& table) {
  constexpr Unit kUnit = Unit::kInteger;
  table.add("mov pred|b128|$value", "d a", kUnit, decode_mov);
  table.add("mov v2|v4 $value", "d a", kUnit, decode_mov);
  table.add("cvta {to} global|local|const|param|param::entry|$shared u64", "d a", kUnit,
            decode_cvta);
  table.add("cvta {to} global|local|const|param|param::entry|$shared u32", "d a", kUnit, refuse);
  // With no clusters, a block's own is all the shared memory that it can reach.
  table.add("isspacep global|local|const|param|param::entry|$shared|shared::cluster", "p a", kUnit,
            decode_isspacep);
}

}  // namespace heddle::ptx
