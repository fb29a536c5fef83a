// cp.async and mbarrier. Within an SM accesses stay in order, so neither needs a fence.
#include <fmt/core.h>

#include "ptx_frontend/exec/async_copy.h"
#include "ptx_frontend/exec/mbarrier.h"
#include "ptx_frontend/isa/primitives.h"
#include "ptx_frontend/isa/table.h"

namespace heddle::ptx {
namespace {

// The size to read, or a predicate that says to read nothing.
Value bytes_to_read(Decoder& d, const ast::Operand& operand, uint32_t bytes) {
  if (operand.kind == ast::Operand::kLiteral) {
    return d.word(d.integer(operand, 0, bytes, "the size of the source"));
  }
  if (d.register_type(operand) != Type::kPred) return d.source(operand, Type::kU32);
  return d.step(select_handler(Storage::kWord, d.target()), Storage::kWord,
                {d.word(0), d.word(bytes), d.source(operand, Type::kPred)});
}

void decode_copy(Decoder& d) {
  const bool passes_l1 = d.has("cg");
  const auto bytes = static_cast<uint8_t>(d.integer(d[2], passes_l1 ? 16 : 4, 16, "the size"));
  if (!std::has_single_bit(bytes)) d.fail(d[2], "the size must be 4, 8 or 16");
  const size_t count = d.operand_count() - (d.has("L2::cache_hint") ? 1 : 0);
  if (count < 3 || count > 4) d.fail("'.L2::cache_hint' and a cache-policy operand go together");
  if (count < d.operand_count()) d.source(d[count], Type::kB64);

  Address to = d.address(d[0], Space::kShared);
  if (to.offset != 0) {
    to.base = d.step(add_handler(Storage::kWord, d.target()), Storage::kWord,
                     {to.base, d.word(to.offset)});
  }
  const Address from = d.address(d[1], Space::kGlobal);
  const Value size = count == 4 ? bytes_to_read(d, d[3], bytes) : d.word(bytes);
  ir::Instruction& instruction = d.emit(&start_copy, {}, {from.base, to.base, size});
  set_access(instruction,
             {.space = Space::kGlobal,
              .elements = 0,
              .ordering = passes_l1 ? Ordering::kRelaxed : Ordering::kWeak,
              .scope = Scope::kBlock,
              .bytes = bytes},
             from);
  instruction.kind = StepKind::kCopy;
}

void emit_ordering(Decoder& d, StepKind kind, uint64_t groups_left = 0) {
  ir::Instruction& instruction = d.emit(&order_copies, {}, {});
  instruction.role = ir::Role::kOpaque;
  instruction.kind = kind;
  instruction.offset = static_cast<int64_t>(groups_left);
}

ir::Instruction& emit_on_barrier(Decoder& d, Handler handler, size_t address_operand, Value result,
                                 Value a, Value b) {
  const bool has_order = d.which({"relaxed", "acquire", "release"}) < 3;
  if (has_order != d.has("cta")) d.fail("a memory order and a scope go together");
  const Address address = d.address(d[address_operand], d.space());
  const bool tests = d.storage(result) == Storage::kPredicate;
  ir::Instruction& instruction = d.emit(handler, {result}, {address.base, a, b});
  set_access(instruction,
             {.kind = tests ? AccessKind::kLoad : AccessKind::kAtomic,
              .space = d.space(),
              .type = Type::kB64,
              .ordering = Ordering::kRelaxed,
              .bytes = 8},
             address);
  return instruction;
}

// For the forms with no result.
ir::Instruction& emit_change(Decoder& d, Handler handler, Value a, Value b) {
  return emit_on_barrier(d, handler, 0, d.temporary(Storage::kWide), a, b);
}

void decode_arrive(Decoder& d) {
  const Value given = d.operand_count() == 3 ? d.source(d[2], Type::kU32) : d.word(1);
  const bool expects = d.has("expect_tx");
  emit_on_barrier(d, &mbarrier_arrive, 1, d.destination(d[0], Type::kB64),
                  expects ? d.word(1) : given, expects ? given : d.word(0))
      .mode.variant = (d.has("arrive_drop") ? kArrivalDrops : 0) |
                      (d.has("noComplete") ? kArrivalMustNotComplete : 0);
}

void decode_transactions(Decoder& d) {
  emit_change(d, &mbarrier_arrive, d.word(0), d.source(d[1], Type::kU32)).mode.variant =
      d.has("complete_tx") ? kTransactionsComplete : 0;
}

// try_wait may give up at any time, and does so at once.
void decode_test(Decoder& d) {
  if (d.operand_count() == 4) d.source(d[3], Type::kU32);
  const bool by_parity = d.has("parity");
  emit_on_barrier(d, by_parity ? &mbarrier_test_parity : &mbarrier_test, 1,
                  d.destination(d[0], Type::kPred),
                  d.source(d[2], by_parity ? Type::kU32 : Type::kB64), d.word(0));
}

void decode_arrive_after_copies(Decoder& d) {
  ir::Instruction& instruction =
      emit_change(d, &mbarrier_arrive_after_copies, d.word(0), d.word(0));
  instruction.mode.variant = d.has("noinc") ? 0 : kArrivalIsExtra;
  instruction.kind = StepKind::kArriveAfterCopies;
}

void add_copies(InstructionTable& table) {
  table.add("cp async ca|cg $shared global {L2::cache_hint} {$prefetch}",
            "[to] [from] size source_size? policy?", Unit::kGlobal, decode_copy);
  table.add("cp async commit_group", "", Unit::kControl,
            [](Decoder& d) { emit_ordering(d, StepKind::kCommitCopies); });
  table.add("cp async wait_group", "n", Unit::kControl, [](Decoder& d) {
    emit_ordering(d, StepKind::kAwaitCopies, d.integer(d[0], 0, INT32_MAX, "the number of groups"));
  });
  table.add("cp async wait_all", "", Unit::kControl, [](Decoder& d) {
    emit_ordering(d, StepKind::kCommitCopies);
    emit_ordering(d, StepKind::kAwaitCopies);
  });
  table.add("cp async mbarrier arrive {noinc} {$shared} b64", "[a]", Unit::kShared,
            decode_arrive_after_copies);
}

void add_barriers(InstructionTable& table) {
  const auto add = [&table](std::string_view form, std::string_view operands,
                            const Decode& decode) {
    table.add(fmt::format("mbarrier {} {{$shared}} b64", form), operands, Unit::kShared, decode);
  };
  add("init", "[a] count",
      [](Decoder& d) { emit_change(d, &mbarrier_init, d.source(d[1], Type::kU32), d.word(0)); });
  add("inval", "[a]",
      [](Decoder& d) { emit_change(d, &mbarrier_invalidate, d.word(0), d.word(0)); });
  add("expect_tx|complete_tx {relaxed} {cta}", "[a] count", decode_transactions);
  add("arrive|arrive_drop {release|relaxed} {cta}", "state [a] count?", decode_arrive);
  add("arrive|arrive_drop expect_tx {release|relaxed} {cta}", "state [a] count", decode_arrive);
  add("arrive|arrive_drop noComplete {release} {cta}", "state [a] count", decode_arrive);
  add("test_wait {parity} {acquire|relaxed} {cta}", "p [a] state", decode_test);
  add("try_wait {parity} {acquire|relaxed} {cta}", "p [a] state time?", decode_test);
  table.add("mbarrier pending_count b64", "u32 b64", Unit::kInteger, [](Decoder& d) {
    const auto [result, sources] = d.operands();
    d.emit(&mbarrier_pending_count, {result}, sources);
  });
}

}  // namespace

void add_asynchronous_rows(InstructionTable& table) {
  add_copies(table);
  add_barriers(table);
}

}  // namespace heddle::ptx
