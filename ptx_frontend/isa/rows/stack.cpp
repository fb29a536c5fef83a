#include <fmt/core.h>

#include "ptx_frontend/exec/context.h"
#include "ptx_frontend/isa/table.h"

namespace heddle::ptx {
namespace {

constexpr uint64_t kLeastAlignment = 8;
constexpr uint64_t kMostAlignment = 1 << 23;

// The op's offset is the alignment.
template <class Cell>
void allocate(const Op& op, Context& context, LaneMask lanes) {
  const uint64_t limit = context.launch->stack_bytes;
  for_each_lane(lanes, [&](unsigned lane) {
    uint32_t& top = context.stack->tops[lane];
    const uint64_t start = align_up(top, op.offset);
    const uint64_t bytes = context.row<Cell>(op.operands[1])[lane];
    if (start > limit || bytes > limit - start) {
      throw LaneFault{
          FaultKind::kStackOverflow, lane, 0,
          fmt::format("alloca of {} bytes needs more than the thread's {} bytes of stack", bytes,
                      limit)};
    }
    context.row<Cell>(op.operands[0])[lane] = start;
    top = start + bytes;
  });
}

template <class Cell>
void save(const Op& op, Context& context, LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    context.row<Cell>(op.operands[0])[lane] = context.stack->tops[lane];
  });
}

template <class Cell>
void restore(const Op& op, Context& context, LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    const uint64_t top = context.row<Cell>(op.operands[0])[lane];
    if (top < context.stack->variables_end || top > context.launch->stack_bytes) {
      throw LaneFault{FaultKind::kIllegalAddress, lane, top,
                      fmt::format("{:#x} is not from a stacksave in this call", top)};
    }
    context.stack->tops[lane] = top;
  });
}

ir::Instruction& emit_on_stack(Decoder& d, Handler narrow, Handler wide, Values results,
                               Values sources) {
  d.builder().function.uses_alloca = true;
  ir::Instruction& instruction =
      d.emit(d.type() == Type::kU64 ? wide : narrow, std::move(results), std::move(sources));
  instruction.role = ir::Role::kOpaque;
  return instruction;
}

void decode_alloca(Decoder& d) {
  const uint64_t alignment =
      d.operand_count() == 3 ? d.integer(d[2], 1, kMostAlignment, "the alignment") : 1;
  if (!std::has_single_bit(alignment)) d.fail(d[2], "the alignment must be a power of two");
  emit_on_stack(d, &allocate<uint32_t>, &allocate<uint64_t>, {d.destination(d[0], d.type())},
                {d.source(d[1], d.type())})
      .offset = static_cast<int64_t>(std::max(alignment, kLeastAlignment));
}

}  // namespace

void add_stack_rows(InstructionTable& table) {
  table.add("alloca u32|u64", "d size alignment?", Unit::kInteger, decode_alloca);
  table.add("stacksave u32|u64", "d", Unit::kInteger, [](Decoder& d) {
    emit_on_stack(d, &save<uint32_t>, &save<uint64_t>, {d.destination(d[0], d.type())}, {});
  });
  table.add("stackrestore u32|u64", "a", Unit::kInteger, [](Decoder& d) {
    emit_on_stack(d, &restore<uint32_t>, &restore<uint64_t>, {}, {d.source(d[0], d.type())});
  });
}

}  // namespace heddle::ptx
