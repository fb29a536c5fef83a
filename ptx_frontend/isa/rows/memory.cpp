#include <fmt/core.h>

#include "ptx_frontend/exec/access.h"
#include "ptx_frontend/exec/context.h"
#include "ptx_frontend/isa/passing.h"
#include "ptx_frontend/isa/primitives.h"
#include "ptx_frontend/isa/table.h"

namespace heddle::ptx {
namespace {

using ast::Operand;

Scope scope_of(const Decoder& d) {
  return d.has("cta")                        ? Scope::kBlock
         : d.has("sys") || d.has("volatile") ? Scope::kSystem
                                             : Scope::kGpu;
}

Access access_of(const Decoder& d, AccessKind kind, size_t operands_without_hint) {
  if (d.has("L2::cache_hint") != (d.operand_count() > operands_without_hint)) {
    d.fail("'.L2::cache_hint' and a cache-policy operand go together");
  }
  Access access = {kind, d.space(), d.type()};
  access.elements = d.has("v2") ? 2 : d.has("v4") ? 4 : 1;
  if (bytes_of(access.type) * access.elements > kMaxAccessBytes) d.refuse();
  access.bytes = bytes_of(access.type) * access.elements;
  if (access.type == Type::kB128) {
    access.type = Type::kB64;
    access.elements = 2;
  }
  const size_t ordering = d.which({"relaxed", "acquire", "release", "acq_rel"});
  if (ordering < 4) {
    access.ordering = static_cast<Ordering>(ordering + 1);
  } else if (d.has("volatile") || kind == AccessKind::kAtomic) {
    access.ordering = Ordering::kRelaxed;
  }
  access.scope = scope_of(d);
  // These pass L1 by as a strong load does, and programs wait on them too.
  if (kind == AccessKind::kLoad && (d.has("cg") || d.has("cv"))) {
    access.ordering = Ordering::kRelaxed;
    access.scope = d.has("cv") ? Scope::kSystem : Scope::kBlock;
  }
  return access;
}

void fence(const Op& op, Context& context, LaneMask /*lanes*/) {
  if (context.deferred == nullptr) return context.ports.data->fence(op.access.scope);
  context.deferred->fences = true;
}

void emit_fence(Decoder& d, Ordering ordering) {
  ir::Instruction& instruction = d.emit(&fence, {}, {});
  instruction.access.ordering = ordering;
  instruction.access.scope = scope_of(d);
  instruction.role = ir::Role::kFence;
  instruction.unit = Unit::kControl;
}

// A release is a fence and then the access, and an acquire the access and then a fence.
void emit_access(Decoder& d, const Access& access, const Address& address, Values results,
                 Values values) {
  const bool both = access.ordering == Ordering::kAcquireRelease;
  if (both || access.ordering == Ordering::kRelease) emit_fence(d, Ordering::kRelease);
  values.insert(values.begin(), address.base);
  ir::Instruction& instruction =
      d.emit(access_handler(access, d.target()), std::move(results), std::move(values));
  instruction.access = access;
  instruction.offset = address.offset;
  instruction.mode.wide_address = address.wide;
  instruction.role = ir::Role::kAccess;
  if (access.space != Space::kGlobal && access.space != Space::kGeneric)
    instruction.unit = Unit::kShared;
  if (access.kind != AccessKind::kStore && access.ordering != Ordering::kWeak) {
    instruction.inner = instruction.run;
    instruction.run = &polling;
  }
  if (both || access.ordering == Ordering::kAcquire) emit_fence(d, Ordering::kAcquire);
}

// nvcc reads and writes the members of a packed structure wherever they lie.
bool is_misaligned(const Binding& parameter, const Operand& address, const Access& access) {
  return address.kind == Operand::kAddress &&
         (parameter.index + static_cast<uint64_t>(address.offset)) % access.bytes != 0;
}

// .param names three things: a kernel's parameters, a call's in registers, and a call's in local
// memory. Returns the offset into a call's parameter if no plain access can reach it, and otherwise
// sets the space that is meant.
std::optional<int64_t> resolve_parameter(Decoder& d, const Operand& address, Access& access) {
  if (access.space != Space::kParam) return std::nullopt;
  const std::optional<Binding> binding =
      address.name.empty() ? std::nullopt : std::optional(d.binding(address));
  if (binding && binding->kind == Binding::kCallParameter) {
    if (address.kind == Operand::kAddress) return address.offset;
    if (address.kind != Operand::kElement) d.fail(address, "expected an address, such as [a+4]");
    const Operand& index = address.children[0];
    if (index.kind != Operand::kLiteral || !index.literal.is_integer()) {
      d.fail(index, "an index into a call's parameter must be an integer constant");
    }
    return index.literal.bits * bytes_of(binding->declaration->type) * binding->declaration->vector;
  }
  const bool is_indirect = !binding || binding->kind == Binding::kRegister;
  const bool means_function =
      d.has("param::func") || (!d.builder().source.is_kernel && !d.has("param::entry"));
  if (is_indirect
          ? means_function
          : binding->kind == Binding::kLocal && binding->declaration->space == Space::kParam) {
    access.space = Space::kLocal;
    if (!is_indirect && is_misaligned(*binding, address, access)) return address.offset;
  }
  return std::nullopt;
}

// As the real assembler does, makes a kernel's parameter an operand of whatever uses it.
bool load_as_constants(Decoder& d, const Operand& address, const Access& access,
                       const Values& results) {
  if (access.space != Space::kParam || address.kind != Operand::kAddress || address.name.empty()) {
    return false;
  }
  const Binding binding = d.binding(address);
  if (binding.kind != Binding::kKernelParameter || address.offset < 0) return false;
  const auto offset = static_cast<uint64_t>(address.offset);
  if (offset + access.bytes > binding.declaration->bytes) return false;
  if (!d.builder().options.optimise && !is_misaligned(binding, address, access)) return false;
  for (size_t i = 0; i < results.size(); ++i) {
    d.emit_move(results[i], d.constant({Constant::kParameter, storage_of(access.type),
                                        static_cast<uint32_t>(access.type),
                                        binding.index + offset + i * bytes_of(access.type)}));
    d.last().unit = Unit::kInteger;
  }
  return true;
}

void decode_load(Decoder& d) {
  Access access = access_of(d, AccessKind::kLoad, 2);
  Values results;
  for (const Operand& element : d.elements(d[0], access.elements)) {
    results.push_back(d.destination(element, access.type, Fit::kWider));
  }
  if (const auto offset = resolve_parameter(d, d[1], access)) {
    for (size_t i = 0; i < results.size(); ++i) {
      read_parameter(d, results[i], d[1], *offset + i * bytes_of(access.type), access.type);
      d.last().unit = Unit::kInteger;
    }
  } else if (!load_as_constants(d, d[1], access, results)) {
    emit_access(d, access, d.address(d[1], access.space), results, {});
  }
}

void decode_store(Decoder& d) {
  Access access = access_of(d, AccessKind::kStore, 2);
  Values values;
  for (const Operand& element : d.elements(d[1], access.elements)) {
    values.push_back(d.source(element, access.type, Fit::kWider));
  }
  if (const auto offset = resolve_parameter(d, d[0], access)) {
    for (size_t i = 0; i < values.size(); ++i) {
      write_parameter(d, values[i], d[0], *offset + i * bytes_of(access.type), access.type);
      d.last().unit = Unit::kInteger;
    }
    return;
  }
  if (access.space == Space::kParam) d.fail(d[0], "a kernel's parameters are read-only");
  emit_access(d, access, d.address(d[0], access.space), {}, values);
}

void decode_atomic(Decoder& d) {
  const size_t first = d.opcode() == "atom" ? 1 : 0;
  const bool swaps = d.has("cas");
  Access access = access_of(d, AccessKind::kAtomic, first + (swaps ? 3 : 2));
  access.operation = static_cast<AtomicOperation>(
      d.which({"and", "or", "xor", "exch", "cas", "add", "inc", "dec", "min", "max"}));
  if (first == 0 && (swaps || d.has("exch") || d.has("acquire") || d.has("acq_rel"))) {
    d.fail(fmt::format("'{}' needs a result; use atom", d.spelling()));
  }
  const Value result =
      first == 1 ? d.destination(d[0], d.type()) : d.temporary(storage_of(d.type()));
  const Value operand = d.source(d[first + 1], d.type());
  const Value replacement = swaps ? d.source(d[first + 2], d.type()) : operand;
  emit_access(d, access, d.address(d[first], access.space), {result}, {operand, replacement});
}

void decode_fence(Decoder& d) {
  emit_fence(d, d.has("acquire")   ? Ordering::kAcquire
                : d.has("release") ? Ordering::kRelease
                                   : Ordering::kAcquireRelease);
}

// A prefetch changes only timing, and never faults.
void decode_prefetch(Decoder& d) {
  d.address(d[0], d.space());
  d.emit(&do_nothing, {}, {});
}

void add_loads_and_stores(InstructionTable& table) {
  constexpr Unit kUnit = Unit::kGlobal;
  constexpr std::string_view kLoad = "d [a] policy?";
  table.add(
      "ld {weak} {global|local|const|param|param::entry|param::func|$shared} "
      "{ca|cg|cs|lu|cv|$evict} {L2::cache_hint} {$prefetch} {v2|v4} $stored",
      kLoad, kUnit, decode_load);
  table.add("ld global nc {ca|cg|cs|$evict} {L2::cache_hint} {$prefetch} {v2|v4} $stored", kLoad,
            kUnit, decode_load);
  table.add("ld volatile {global|local|$shared} {$prefetch} {v2|v4} $stored", "d [a]", kUnit,
            decode_load);
  table.add(
      "ld relaxed|acquire $scope {global|$shared} {$evict} {L2::cache_hint} {$prefetch} {v2|v4} "
      "$stored",
      kLoad, kUnit, decode_load);
  table.add("ld mmio relaxed sys {global} $stored", "d [a]", kUnit, decode_load);
  table.add("ldu {global} {v2|v4} $stored", "d [a]", kUnit, decode_load);

  constexpr std::string_view kStore = "[a] b policy?";
  table.add(
      "st {weak} {global|local|param|param::func|$shared} {wb|cg|cs|wt|$evict} "
      "{L2::cache_hint} {v2|v4} $stored",
      kStore, kUnit, decode_store);
  table.add("st volatile {global|local|$shared} {v2|v4} $stored", "[a] b", kUnit, decode_store);
  table.add("st relaxed|release $scope {global|$shared} {$evict} {L2::cache_hint} {v2|v4} $stored",
            kStore, kUnit, decode_store);
  table.add("st mmio relaxed sys {global} $stored", "[a] b", kUnit, decode_store);

  table.add("prefetch {global|local} L1|L2", "[a]", kUnit, decode_prefetch);
  table.add("prefetch global L2::evict_last|L2::evict_normal", "[a]", kUnit, decode_prefetch);
  table.add("prefetchu L1", "[a]", kUnit, decode_prefetch);
}

void add_atomics(InstructionTable& table) {
  const auto add = [&table](std::string_view operation, const Decode& decode) {
    const std::string syntax =
        fmt::format(" {{$order}} {{$scope}} {{global|$shared}} {{L2::cache_hint}} {}", operation);
    const bool swaps = operation.starts_with("cas");
    table.add("atom" + syntax, swaps ? "d [a] b c" : "d [a] b policy?", Unit::kGlobal, decode);
    table.add("red" + syntax, swaps ? "[a] b c" : "[a] b policy?", Unit::kGlobal, decode);
  };
  add("and|or|xor|exch b32|b64", decode_atomic);
  add("cas b16|b32|b64", decode_atomic);
  add("add u32|s32|u64|f32|f64", decode_atomic);
  add("add noftz $f16|$bf16", decode_atomic);
  add("inc|dec u32", decode_atomic);
  add("min|max u32|s32|u64|s64", decode_atomic);

  const Decode refuse = [](Decoder& d) { d.refuse(); };
  add("cas b128", refuse);
  add("exch b128", refuse);
  add("add|min|max {noftz} v2|v4 f32|$f16|$bf16", refuse);
}

}  // namespace

void add_memory_rows(InstructionTable& table) {
  add_loads_and_stores(table);
  add_atomics(table);
  table.add("fence {sc|acq_rel|acquire|release} $scope", "", Unit::kControl, decode_fence);
  table.add("membar cta|gl|sys", "", Unit::kControl, decode_fence);
}

}  // namespace heddle::ptx
