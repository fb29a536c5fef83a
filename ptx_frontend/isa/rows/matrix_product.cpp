#include "ptx_frontend/exec/matrix_product.h"

#include <fmt/core.h>

#include <algorithm>

#include "ptx_frontend/exec/settings.h"
#include "ptx_frontend/isa/matrix_syntax.h"
#include "ptx_frontend/isa/table.h"

namespace heddle::ptx {
namespace {

// The unit's rate follows the elements' width, except that FP64 has a sixteenth of FP16's.
uint8_t passes_for(uint32_t products, Element element) {
  const uint32_t bits = element == Element::kF64 ? 16 * 16 : bits_of(element);
  return std::max(products * bits / (16 * kTensorPassProducts), 1U);
}

MatrixProduct product_of(const Decoder& d, const MatrixSyntax& syntax) {
  std::vector<Element> types = syntax.elements;
  if (types.size() == 2) types.insert(types.begin() + 1, 2, Element::kF16);
  // Rows keep the order only of the types that other instructions have too.
  const auto is_factor = [](Element element) {
    return element != Element::kF32 && element != Element::kS32;
  };
  if (!is_factor(types[1]) || !is_factor(types[2]) || bits_of(types[1]) != bits_of(types[2]) ||
      bits_of(types[0]) < 16 || bits_of(types[3]) < 16) {
    d.fail(fmt::format("the types of '{}' must be those of D, A, B and C", d.spelling()));
  }
  return {static_cast<uint16_t>(syntax.k),
          static_cast<uint8_t>(syntax.m),
          static_cast<uint8_t>(syntax.n),
          types[0],
          types[1],
          types[2],
          types[3]};
}

void decode_product(Decoder& d) {
  const MatrixSyntax syntax = matrix_syntax(d);
  const MatrixProduct product = product_of(d, syntax);
  const bool is_wmma = d.opcode() == "wmma";
  const bool sparse = d.operand_count() == 6;
  const bool by_quarters = product.k == 4 && product.a == Element::kF16;
  const bool any_layout = by_quarters || (is_wmma && bits_of(product.a) >= 8);
  if (!any_layout && syntax.by_columns != std::vector{false, true}) {
    d.fail(fmt::format("'{}' needs '.row.col'", d.spelling()));
  }

  const uint32_t copies = by_quarters ? 4 : 1;
  Values sources;
  const auto read = [&](size_t operand, Element element, uint32_t rows, uint32_t columns) {
    const uint32_t needed = registers_for(element, copies * rows, columns);
    const bool repeats = is_wmma && element == Element::kF16 && operand != 3;
    const Values values = d.sources_in(d[operand], repeats ? kHalfFactorRegisters : needed,
                                       register_type_of(element));
    sources.insert(sources.end(), values.begin(), values.begin() + needed);
  };
  const uint32_t stored_k = sparse ? product.k / 2 : product.k;
  read(1, product.a, product.m, stored_k);
  read(2, product.b, product.k, product.n);
  read(3, product.c, product.m, product.n);
  Handler handler = dense_product_handler(product.a, d.target());
  uint8_t variant = d.has("xor") ? kProductCountsXor : 0;
  if (sparse) {
    // The metadata of a row of A take one, two or all of its four lanes.
    const uint32_t lanes = stored_k * bits_of(product.a) / (bits_of(product.a) >= 16 ? 128 : 64);
    sources.push_back(d.source(d[4], Type::kB32));
    variant = d.integer(d[5], 0, 4 / lanes - 1, "the sparsity selector");
    handler = sparse_product_handler(d.target());
  } else if (by_quarters) {
    handler = &multiply_by_quarters;
    variant = (syntax.by_columns[0] ? kQuarterAByColumns : 0) |
              (syntax.by_columns[1] ? kQuarterBByColumns : 0);
  }
  const Values results = d.destinations_in(
      d[0], registers_for(product.d, copies * product.m, product.n), register_type_of(product.d));

  d.converge();
  ir::Instruction& instruction = d.emit(handler, results, sources);
  set_settings(instruction, product);
  instruction.mode.variant = variant;
  instruction.listed = true;
  instruction.passes = passes_for(copies * product.m * product.n * stored_k, product.a);
  apply_rounding(d);
}

void add_mma(InstructionTable& table) {
  const auto add = [&table](std::string_view dense_shapes, std::string_view sparse_shapes,
                            std::string_view types) {
    table.add(fmt::format("mma sync aligned {} row|col row|col {}", dense_shapes, types), "d a b c",
              Unit::kTensor, decode_product);
    if (sparse_shapes.empty()) return;
    table.add(fmt::format("mma sp|sp::ordered_metadata sync aligned {} row|col row|col {}",
                          sparse_shapes, types),
              "d a b c metadata selector", Unit::kTensor, decode_product);
  };
  add("m8n8k4|m16n8k8|m16n8k16", "m16n8k16|m16n8k32", "f16 f16 f16 f16");
  add("m8n8k4|m16n8k8|m16n8k16", "m16n8k16|m16n8k32", "f32 f16 f16 f32");
  add("m8n8k4", "", "f32 f16 f16 f16");
  add("m16n8k8|m16n8k16", "m16n8k16|m16n8k32", "f32 bf16 bf16 f32");
  add("m16n8k4|m16n8k8", "m16n8k8|m16n8k16", "f32 tf32 tf32 f32");
  add("m16n8k16|m16n8k32", "m16n8k64", "f32 e4m3|e5m2 e4m3|e5m2 f32");
  add("m16n8k16|m16n8k32", "", "f16 e4m3|e5m2 e4m3|e5m2 f16");
  add("m8n8k4|m16n8k4|m16n8k8|m16n8k16", "", "{$rnd} f64 f64 f64 f64");
  add("m8n8k16|m16n8k16|m16n8k32", "m16n8k32|m16n8k64", "{satfinite} s32 s8|u8 s8|u8 s32");
  add("m8n8k32|m16n8k32|m16n8k64", "m16n8k64|m16n8k128", "{satfinite} s32 s4|u4 s4|u4 s32");
  add("m8n8k128|m16n8k128|m16n8k256", "", "s32 b1 b1 s32 xor|and popc");
}

void add_wmma(InstructionTable& table) {
  const auto add = [&table](std::string_view form, const Decode& decode = decode_product) {
    table.add(fmt::format("wmma mma sync {{aligned}} row|col row|col {}", form), "d a b c",
              Unit::kTensor, decode);
  };
  add("$wmma f16|f32 f16|f32");
  add("$wmma f16|f32 f16|f32 satfinite", refuse);  // PTX 6.5 removed it.
  add("$wmma f32 bf16 bf16 f32");
  add("$wmma s32 s8 s8 s32 {satfinite}");
  add("$wmma s32 u8 u8 s32 {satfinite}");
  add("m16n16k8 f32 tf32 tf32 f32");
  add("m8n8k4 {$rnd} f64 f64 f64 f64");
  add("m8n8k32 s32 s4 s4 s32 {satfinite}");
  add("m8n8k32 s32 u4 u4 s32 {satfinite}");
  add("m8n8k128 s32 b1 b1 s32 xor|and popc");
}

}  // namespace

void add_matrix_product_rows(InstructionTable& table) {
  add_mma(table);
  add_wmma(table);
}

}  // namespace heddle::ptx
