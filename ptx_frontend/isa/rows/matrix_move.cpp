// ldmatrix, stmatrix and movmatrix. A register is a matrix of 8 by 8 halves, row after row.
#include <cstring>

#include "ptx_frontend/exec/region.h"
#include "ptx_frontend/exec/request.h"
#include "ptx_frontend/isa/table.h"

namespace heddle::ptx {
namespace {

constexpr unsigned kRows = 8;
using Matrix = std::array<std::array<uint16_t, kRows>, kRows>;

Matrix transposed(const Matrix& matrix) {
  Matrix result;
  for (unsigned row = 0; row < kRows; ++row) {
    for (unsigned column = 0; column < kRows; ++column) result[row][column] = matrix[column][row];
  }
  return result;
}

template <bool kStore, bool kTranspose>
void move_matrices(const Op& op, Context& context, LaneMask /*lanes*/) {
  // All are found first, because a result may overwrite the addresses.
  std::array<uint8_t*, kLanes> rows;
  for (unsigned lane = 0; lane < kRows * op.access.elements; ++lane) {
    const uint64_t address = lane_address(op, context, address_operand(op), lane);
    rows[lane] = context.shared + shared_offset(op.access, context, lane, address);
  }
  for (unsigned i = 0; i < op.access.elements; ++i) {
    auto* const cells = context.row<uint8_t>(op.operands[kStore + i]);
    Matrix matrix;
    if constexpr (kStore) {
      std::memcpy(&matrix, cells, sizeof matrix);
      if (kTranspose) matrix = transposed(matrix);
      for (unsigned row = 0; row < kRows; ++row)
        std::memcpy(rows[kRows * i + row], &matrix[row], sizeof matrix[row]);
    } else {
      for (unsigned row = 0; row < kRows; ++row)
        std::memcpy(&matrix[row], rows[kRows * i + row], sizeof matrix[row]);
      if (kTranspose) matrix = transposed(matrix);
      std::memcpy(cells, &matrix, sizeof matrix);
    }
  }
}

void transpose(const Op& op, Context& context, LaneMask /*lanes*/) {
  Matrix matrix;
  std::memcpy(&matrix, context.row<uint8_t>(op.operands[1]), sizeof matrix);
  matrix = transposed(matrix);
  std::memcpy(context.row<uint8_t>(op.operands[0]), &matrix, sizeof matrix);
}

void decode_transfer(Decoder& d) {
  constexpr Handler kHandlers[2][2] = {{&move_matrices<false, false>, &move_matrices<false, true>},
                                       {&move_matrices<true, false>, &move_matrices<true, true>}};
  const bool stores = d.opcode() == "stmatrix";
  const uint8_t count = 1U << d.which({"x1", "x2"});
  const ast::Operand& place = d[stores ? 0 : 1];
  // ptxas takes a generic address of 32 bits here, and the window's low bits are zeros.
  const bool is_short = bytes_of(d.register_type(place).value_or(Type::kU64)) == 4;
  const Space space = is_short ? Space::kShared : d.space();
  const Address address = d.address(place, space);
  Values sources = stores ? d.sources_in(d[1], count, Type::kB32) : Values{};
  sources.insert(sources.begin(), address.base);
  const Values results = stores ? Values{} : d.destinations_in(d[0], count, Type::kB32);
  d.converge();
  ir::Instruction& instruction = d.emit(kHandlers[stores][d.has("trans")], results, sources);
  set_access(instruction,
             {.kind = stores ? AccessKind::kStore : AccessKind::kLoad,
              .space = space,
              .elements = count,
              .bytes = sizeof(Matrix::value_type)},
             address);
  instruction.by_rows = true;
  instruction.passes = count;
}

void decode_transpose(Decoder& d) {
  const Value source = d.source(d[1], Type::kB32);
  d.converge();
  d.emit(&transpose, {d.destination(d[0], Type::kB32)}, {source});
}

}  // namespace

void add_matrix_move_rows(InstructionTable& table) {
  table.add("ldmatrix|stmatrix sync aligned m8n8 x1|x2|x4 {trans} {$shared} b16", "a b",
            Unit::kShared, decode_transfer);
  table.add("movmatrix sync aligned m8n8 trans b16", "d a", Unit::kShared, decode_transpose);
}

}  // namespace heddle::ptx
