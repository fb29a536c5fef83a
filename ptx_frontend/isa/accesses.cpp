#include "ptx_frontend/isa/accesses.h"

#include "ptx_frontend/exec/access.h"
#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {
namespace {

Scope scope_of(const Decoder& d) {
  return d.has("cta")                        ? Scope::kBlock
         : d.has("sys") || d.has("volatile") ? Scope::kSystem
                                             : Scope::kGpu;
}

void fence(const Op& op, Context& context, LaneMask /*lanes*/) {
  if (context.deferred == nullptr) return context.ports.data->fence(op.access.scope);
  context.deferred->enabled = true;
}

}  // namespace

Access access_of(Decoder& d, AccessKind kind, size_t operands_without_hint) {
  if (d.has("L2::cache_hint") != (d.operand_count() > operands_without_hint)) {
    d.fail("'.L2::cache_hint' and a cache-policy operand go together");
  }
  if (d.has("L2::cache_hint")) d.source(d[operands_without_hint], Type::kB64);
  Access access = {kind, d.space(), d.type()};
  access.elements = d.has("v2") ? 2 : d.has("v4") ? 4 : d.has("v8") ? 8 : 1;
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
  set_access(instruction, access, address);
  if (access.kind != AccessKind::kStore && access.ordering != Ordering::kWeak) {
    instruction.inner = instruction.run;
    instruction.run = &polling;
  }
  if (both || access.ordering == Ordering::kAcquire) emit_fence(d, Ordering::kAcquire);
}

}  // namespace heddle::ptx
