#include "ptx_frontend/isa/semantics.h"

namespace heddle::ptx {
namespace {

// Operands: the sum, the carry out, a, b and the carry in. A subtraction adds the complement, so
// its flag is the opposite of a borrow, as on silicon.
template <class Cell, bool kSubtract>
void add_with_carry(const Op& op, Context& context, LaneMask lanes) {
  auto* const sums = context.row<Cell>(op.operands[0]);
  const auto* const a = context.row<Cell>(op.operands[2]);
  const auto* const b = context.row<Cell>(op.operands[3]);
  const LaneMask carries_in = context.predicate(op.operands[4]);
  LaneMask carries_out = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    const Cell addend = kSubtract ? ~b[lane] : b[lane];
    const auto sum = Twice<Cell>{a[lane]} + addend + (carries_in >> lane & 1);
    sums[lane] = static_cast<Cell>(sum);
    carries_out |= static_cast<LaneMask>(sum >> kBitsOf<Cell>) << lane;
  });
  context.set_predicate(op.operands[1], carries_out, lanes);
}

Value product(Decoder& d, Value a, Value b) {
  const auto part = []<class T>(const Mode& mode, T x, T y) {
    return mode.variant != 0 ? high_product(x, y) : to_cell(x) * to_cell(y);
  };
  const Value result =
      d.step(handler_for<uint32_t, int32_t, uint64_t, int64_t>(d.type(), d.target(), part),
             storage_of(d.type()), {a, b});
  d.last().mode.variant = d.has("hi") ? 1 : 0;
  return result;
}

void decode(Decoder& d) {
  constexpr Handler kHandlers[2][2] = {
      {&add_with_carry<uint32_t, false>, &add_with_carry<uint32_t, true>},
      {&add_with_carry<uint64_t, false>, &add_with_carry<uint64_t, true>}};
  Value& carry = d.builder().carry;
  if (!carry.is_register()) carry = d.temporary(Storage::kPredicate);

  auto [result, sources] = d.operands();
  if (sources.size() == 3) sources = {product(d, sources[0], sources[1]), sources[2]};
  const bool subtracts = d.opcode().starts_with("sub");
  const bool takes_carry = d.opcode().ends_with('c');
  sources.push_back(takes_carry ? carry : d.immediate(Storage::kPredicate, subtracts ? 1 : 0));
  d.emit(kHandlers[bytes_of(d.type()) == 8][subtracts],
         {result, d.has("cc") ? carry : d.temporary(Storage::kPredicate)}, sources);
}

}  // namespace

void add_carry_rows(InstructionTable& table) {
  table.add("add|sub cc u32|s32|u64|s64", "T T T", Unit::kInteger, decode);
  table.add("addc|subc {cc} u32|s32|u64|s64", "T T T", Unit::kInteger, decode);
  table.add("mad lo|hi cc u32|s32|u64|s64", "T T T T", Unit::kInteger, decode);
  table.add("madc lo|hi {cc} u32|s32|u64|s64", "T T T T", Unit::kInteger, decode);

  // Forms that ptxas takes and the manual does not define.
  table.add("addc|subc u16|s16", "T T T", Unit::kInteger, refuse);
  table.add("madc lo|hi u16|s16", "T T T T", Unit::kInteger, refuse);
  table.add("madc hi sat s32", "T T T T", Unit::kInteger, refuse);
}

}  // namespace heddle::ptx
