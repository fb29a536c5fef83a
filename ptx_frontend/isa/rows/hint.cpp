// Instructions that may do nothing, and here take only their issue slot. None faults.
#include "ptx_frontend/isa/primitives.h"
#include "ptx_frontend/isa/table.h"

namespace heddle::ptx {
namespace {

constexpr uint64_t kHintedBytes = 128;

void decode_nothing(Decoder& d) { d.emit(&do_nothing, {}, {}); }

void decode_cache_hint(Decoder& d) {
  d.address(d[0], d.space());
  if (d.operand_count() == 2) d.integer(d[1], kHintedBytes, kHintedBytes, "the size");
  decode_nothing(d);
}

// A policy is opaque, and the caches follow none.
void decode_policy(Decoder& d) {
  if (d.has("range")) {
    d.address(d[1], d.space());
    for (const size_t size : {2, 3}) d.source(d[size], Type::kB32);
  } else if (d.operand_count() == 2) {
    d.source(d[1], d.has("cvt") ? Type::kB64 : Type::kF32);
  }
  d.emit_move(d.destination(d[0], Type::kB64), d.immediate(Storage::kWide, 0));
}

}  // namespace

void add_hint_rows(InstructionTable& table) {
  constexpr Unit kUnit = Unit::kGlobal;
  table.add("prefetch {global|local} L1|L2", "[a]", kUnit, decode_cache_hint);
  table.add("prefetch {global} L2::evict_last|L2::evict_normal", "[a]", kUnit, decode_cache_hint);
  table.add("prefetchu L1", "[a]", kUnit, decode_cache_hint);
  table.add("applypriority {global} L2::evict_normal", "[a] size", kUnit, decode_cache_hint);
  table.add("discard {global} L2", "[a] size", kUnit, decode_cache_hint);

  table.add("createpolicy range {global} $priority {L2::evict_first|L2::evict_unchanged} b64",
            "d [a] primary total", Unit::kInteger, decode_policy);
  table.add("createpolicy fractional $priority {L2::evict_first|L2::evict_unchanged} b64",
            "d fraction?", Unit::kInteger, decode_policy);
  table.add("createpolicy cvt L2 b64", "d property", Unit::kInteger, decode_policy);

  table.add("pmevent {mask}", "a", Unit::kControl, [](Decoder& d) {
    d.integer(d[0], 0, d.has("mask") ? 0xFFFF : 15, "the event");
    decode_nothing(d);
  });
  // A kernel never starts before those that it depends on have ended.
  table.add("griddepcontrol launch_dependents|wait", "", Unit::kControl, decode_nothing);
}

}  // namespace heddle::ptx
