#include "ptx_frontend/isa/accesses.h"
#include "ptx_frontend/isa/passing.h"
#include "ptx_frontend/isa/table.h"

namespace heddle::ptx {
namespace {

using ast::Operand;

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

void decode_fence(Decoder& d) {
  emit_fence(d, d.has("acquire")   ? Ordering::kAcquire
                : d.has("release") ? Ordering::kRelease
                                   : Ordering::kAcquireRelease);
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
}

}  // namespace

void add_memory_rows(InstructionTable& table) {
  add_loads_and_stores(table);
  table.add("fence {sc|acq_rel|acquire|release} $scope", "", Unit::kControl, decode_fence);
  table.add("membar cta|gl|sys", "", Unit::kControl, decode_fence);
  table.add("fence|membar proxy alias", "", Unit::kControl, decode_fence);
}

}  // namespace heddle::ptx
