#include <fmt/core.h>

#include "ptx_frontend/isa/accesses.h"
#include "ptx_frontend/isa/table.h"

namespace heddle::ptx {
namespace {

void decode_atomic(Decoder& d) {
  const size_t first = d.opcode() == "atom" ? 1 : 0;
  const bool swaps = d.has("cas");
  Access access = access_of(d, AccessKind::kAtomic, first + (swaps ? 3 : 2));
  access.operation = static_cast<AtomicOperation>(
      d.which({"and", "or", "xor", "exch", "cas", "add", "inc", "dec", "min", "max"}));
  if (first == 0 && (swaps || d.has("exch") || d.has("acquire") || d.has("acq_rel"))) {
    d.fail(fmt::format("'{}' needs a result; use atom", d.spelling()));
  }

  // The elements as written are joined into as few registers as will hold them.
  const Type type = access.type;
  const uint8_t count = access.elements;
  const uint32_t cell_bytes = std::min<uint32_t>(access.bytes, 8);
  access.type = d.type();
  access.elements = access.bytes / cell_bytes;
  const auto read = [&](size_t operand) {
    return resize(d, d.sources_in(d[operand], count, type), bytes_of(type), cell_bytes);
  };
  Values values = read(first + 1);
  const Values replacements = swaps ? read(first + 2) : values;
  values.insert(values.end(), replacements.begin(), replacements.end());

  const bool has_result = first == 1 && d[0].kind != ast::Operand::kSink;
  const Values written = has_result ? d.destinations_in(d[0], count, type) : Values{};
  Values results = written;
  if (written.size() != access.elements) {
    results.resize(access.elements);
    for (Value& cell : results)
      cell = d.temporary(cell_bytes == 8 ? Storage::kWide : Storage::kWord);
  }
  emit_access(d, access, d.address(d[first], access.space), results, values);
  if (!has_result || results == written) return;
  const Values parts = resize(d, results, cell_bytes, bytes_of(type));
  for (size_t i = 0; i < count; ++i) d.emit_move(written[i], parts[i]);
}

}  // namespace

void add_atomic_rows(InstructionTable& table) {
  const auto add = [&table](std::string_view operation,
                            std::string_view spaces = "global|$shared") {
    const std::string syntax =
        fmt::format(" {{$order}} {{$scope}} {{{}}} {{L2::cache_hint}} {}", spaces, operation);
    const bool swaps = operation.starts_with("cas");
    table.add("atom" + syntax, swaps ? "d [a] b c" : "d [a] b policy?", Unit::kGlobal,
              decode_atomic);
    table.add("red" + syntax, swaps ? "[a] b c" : "[a] b policy?", Unit::kGlobal, decode_atomic);
  };
  add("and|or|xor b32|b64");
  add("exch b32|b64|b128");
  add("cas b16|b32|b64|b128");
  add("add u32|s32|u64|f32|f64");
  add("add noftz $f16|$bf16");
  add("inc|dec u32");
  add("min|max u32|s32|u64|s64");
  add("add v2|v4 f32", "global");
  add("add|min|max noftz v2|v4 $f16|$bf16", "global");
  add("add|min|max noftz v8 f16|bf16", "global");
}

}  // namespace heddle::ptx
