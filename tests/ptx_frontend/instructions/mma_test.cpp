// mma, lane by lane. Each layout is the manual's formula for that shape and type, in which g is
// the lane's group of four, t its place in the group, and i the element's place in the fragment.
#include "matrix_check.h"

namespace heddle::test {
namespace {

struct Place {
  int row, column;
};
using Layout = Place (*)(int g, int t, int i);

#define LAYOUT(row, column) \
  [](int g, int t, [[maybe_unused]] int i) -> Place { return {row, column}; }

struct Shape {
  int bits, m, k;
  Layout a, b;
};

// TF32 and FP64 share theirs.
const Shape kDenseShapes[] = {
    {32, 8, 4, LAYOUT(g, t), LAYOUT(t, g)},
    {32, 16, 4, LAYOUT(i == 0 ? g : g + 8, t), LAYOUT(t, g)},
    {32, 16, 8, LAYOUT(i % 2 == 0 ? g : g + 8, i < 2 ? t : t + 4), LAYOUT(i == 0 ? t : t + 4, g)},
    {32, 16, 16, LAYOUT(i % 2 == 0 ? g : g + 8, i % 2 == 0 ? i * 2 + t : i * 2 - 2 + t),
     LAYOUT(t + i * 4, g)},
    {16, 16, 8, LAYOUT(i < 2 ? g : g + 8, t * 2 + (i & 1)), LAYOUT(t * 2 + i, g)},
    {16, 16, 16, LAYOUT(i < 2 || (i >= 4 && i < 6) ? g : g + 8, t * 2 + (i & 1) + (i < 4 ? 0 : 8)),
     LAYOUT(t * 2 + (i & 1) + (i < 2 ? 0 : 8), g)},
    {8, 8, 16, LAYOUT(g, t * 4 + i), LAYOUT(t * 4 + i, g)},
    {8, 16, 16, LAYOUT(i < 4 ? g : g + 8, t * 4 + (i & 3)), LAYOUT(t * 4 + i, g)},
    {8, 16, 32, LAYOUT(i < 4 || (i >= 8 && i < 12) ? g : g + 8, t * 4 + (i & 3) + (i < 8 ? 0 : 16)),
     LAYOUT(t * 4 + (i & 3) + (i < 4 ? 0 : 16), g)},
    {4, 8, 32, LAYOUT(g, t * 8 + i), LAYOUT(t * 8 + i, g)},
    {4, 16, 32, LAYOUT(i < 8 ? g : g + 8, t * 8 + (i & 7)), LAYOUT(t * 8 + (i & 7), g)},
    {4, 16, 64,
     LAYOUT(i < 8 || (i >= 16 && i < 24) ? g : g + 8, t * 8 + (i & 7) + (i < 16 ? 0 : 32)),
     LAYOUT(t * 8 + (i & 7) + (i < 8 ? 0 : 32), g)},
    {1, 8, 128, LAYOUT(g, t * 32 + i), LAYOUT(t * 32 + i, g)},
    {1, 16, 128, LAYOUT(i < 32 ? g : g + 8, t * 32 + (i & 31)), LAYOUT(t * 32 + i, g)},
    {1, 16, 256,
     LAYOUT(i < 32 || (i >= 64 && i < 96) ? g : g + 8, t * 32 + (i & 31) + (i < 64 ? 0 : 128)),
     LAYOUT(t * 32 + (i & 31) + (i < 32 ? 0 : 128), g)},
};

// For A, the column is the first of the span that holds the register's elements.
const Shape kSparseShapes[] = {
    {32, 16, 8, LAYOUT(i == 0 ? g : g + 8, t * 2), LAYOUT(i == 0 ? t : t + 4, g)},
    {32, 16, 16, LAYOUT(i % 2 == 0 ? g : g + 8, t * 2 + (i < 2 ? 0 : 8)), LAYOUT(t + i * 4, g)},
    {16, 16, 16, LAYOUT(i < 2 ? g : g + 8, t * 4), LAYOUT(t * 2 + (i & 1) + (i < 2 ? 0 : 8), g)},
    {16, 16, 32, LAYOUT(i < 2 || (i >= 4 && i < 6) ? g : g + 8, t * 4 + (i < 4 ? 0 : 16)),
     LAYOUT(t * 2 + (i & 1) + i / 2 * 8, g)},
    {8, 16, 32, LAYOUT(i < 4 ? g : g + 8, t * 8), LAYOUT(t * 4 + (i & 3) + (i < 4 ? 0 : 16), g)},
    {8, 16, 64, LAYOUT(i < 4 || (i >= 8 && i < 12) ? g : g + 8, t * 8 + (i < 8 ? 0 : 32)),
     LAYOUT(t * 4 + (i & 3) + i / 4 * 16, g)},
    {4, 16, 64, LAYOUT(i < 8 ? g : g + 8, t * 16), LAYOUT(t * 8 + (i & 7) + (i < 8 ? 0 : 32), g)},
    {4, 16, 128, LAYOUT(i < 8 || (i >= 16 && i < 24) ? g : g + 8, t * 16 + (i < 16 ? 0 : 64)),
     LAYOUT(t * 8 + (i & 7) + i / 8 * 32, g)},
};

const Layout kSums = LAYOUT(i < 2 ? g : g + 8, t * 2 + (i & 1));

// Where each operand's registers start.
constexpr int kA = 0, kB = 8, kMetadata = 15, kC = 16, kD = 24;

int register_bits(const Type& type) { return std::max(type.bits, 32); }

void put(std::array<uint64_t, 32>& registers, int first, const Type& type, int i, uint64_t value) {
  const int each = register_bits(type) / type.bits;
  put_element(&registers[first + i / each], i % each, type.bits, value);
}

// The lanes are chosen by `takes_part`, and hold `count` elements each.
template <class TakesPart>
void spread(WarpRegisters& warp, int first, const Matrix& matrix, int count, Layout layout,
            TakesPart takes_part) {
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < count && takes_part(lane); ++i) {
      const Place place = layout(lane / 4, lane % 4, i);
      put(warp[lane], first, matrix.type, i, matrix.at(place.row, place.column));
    }
  }
}

void spread(WarpRegisters& warp, int first, const Matrix& matrix, Layout layout) {
  spread(warp, first, matrix, matrix.rows * matrix.columns / 32, layout, [](int) { return true; });
}

std::string operands(const Product& p, int elements_of_a, int copies, int result) {
  const auto list = [copies](int first, const Type& type, int elements) {
    return register_list("%x", first, copies * elements * type.bits / 32 / register_bits(type));
  };
  return format("{}, {}, {}, {}", list(result, p.d, p.m * p.n), list(kA, p.a, elements_of_a),
                list(kB, p.b, p.k * p.n), list(kC, p.c, p.m * p.n));
}

// Leaves out half of each chunk of A, and gives each lane what is left and its metadata.
void thin_out(WarpRegisters& warp, Matrix& a, Layout layout, int selector, bool ordered,
              Random& random) {
  const int bits = a.type.bits;
  const int chunk = bits == 32 ? 2 : bits == 4 ? 8 : 4;
  const int chunks = a.columns / chunk;
  const int lanes = chunks / 4;  // That give metadata, of each four.
  std::vector<int> kept;         // The columns that are left, row after row.
  for (auto& registers : warp) registers[kMetadata] = static_cast<uint32_t>(random());
  for (int row = 0; row < 16; ++row) {
    for (int at = 0; at < chunks; ++at) {
      int first = static_cast<int>(random() % 4);
      int second = static_cast<int>((first + 1 + random() % 3) % 4);
      if (ordered && first > second) std::swap(first, second);
      if (bits == 32) second = (first &= 2) + 1;
      for (int i = 0; i < chunk / 2; ++i) {
        const int index = 4 * i < chunk ? first : second;
        kept.push_back(at * chunk + index * chunk / 4 + (bits == 4 ? i % 2 : 0));
      }
      // A lane describes four chunks of two rows, or for narrow types eight chunks of one.
      const int t = selector * lanes + (bits >= 16 ? at / 4 : at / 8 * 2 + row / 8);
      put_element(&warp[row % 8 * 4 + t][kMetadata], bits >= 16 ? row / 8 * 4 + at % 4 : at % 8, 4,
                  second << 2 | first);
    }
  }
  a.absent.flip();
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < a.columns / 4; ++i) {
      const Place span = layout(lane / 4, lane % 4, i);
      const int column = kept[(span.row * a.columns + span.column) / 2 + i % (32 / bits)];
      a.absent[span.row * a.columns + column] = false;
      put(warp[lane], kA, a.type, i, a.at(span.row, column));
    }
  }
}

// A negative selector means a dense product.
void check_product(Checker& check, const Shape& shape, const Product& p, int selector = -1) {
  const bool sparse = selector >= 0;
  const bool ordered = selector % 2 == 0;
  const std::string opcode = format("mma{}.sync.aligned.{}.row.col.{}",
                                    !sparse   ? ""
                                    : ordered ? ".sp::ordered_metadata"
                                              : ".sp",
                                    p.shape(), p.types());
  if (check.only_surveys(opcode)) return;
  Random random = seeded_by(opcode);
  const int result = random() % 2 == 0 ? kC : kD;
  std::vector<WarpRegisters> before;
  std::vector<WarpRegisters> after;
  for (const Values values : kAllValues) {
    Problem problem = make_problem(p, values, random);
    WarpRegisters& warp = before.emplace_back();
    if (sparse) {
      thin_out(warp, problem.a, shape.a, selector, ordered, random);
    } else {
      spread(warp, kA, problem.a, shape.a);
    }
    spread(warp, kB, problem.b, shape.b);
    spread(warp, kC, problem.c, kSums);
    spread(after.emplace_back(warp), result, multiply(p, problem), kSums);
  }
  const std::string code =
      format("{} {}{}", opcode, operands(p, p.m * p.k / (sparse ? 2 : 1), 1, result),
             sparse ? format(", %x{}, {}", kMetadata, selector) : "");
  check_registers(check, code, register_bits(p.a), before, after);
}

std::vector<Product> products_of(const Shape& shape, bool sparse) {
  std::vector<Product> all;
  const auto add = [&](const Type& sums, const std::vector<Type>& factors,
                       const std::vector<std::string>& modifiers = {""}) {
    for (const Type& a : factors) {
      for (const Type& b : factors) {
        for (const std::string& modifier : modifiers)
          all.push_back({shape.m, 8, shape.k, sums, a, b, sums, modifier});
      }
    }
  };
  if (shape.bits == 32 && !sparse) add(kF64, {kF64}, {"", ".rn", ".rz", ".rm", ".rp"});
  if (shape.bits == 32 && shape.m == 16 && (sparse || shape.k < 16)) add(kF32, {kTf32});
  if (shape.bits == 16) {
    add(kF16, {kF16});
    add(kF32, {kF16});
    add(kF32, {kBf16});
  }
  if (shape.bits == 8) add(kS32, {kS8, kU8}, {"", ".satfinite"});
  if (shape.bits == 8 && (sparse ? shape.k == 64 : shape.m == 16)) add(kF32, {kE4m3, kE5m2});
  if (shape.bits == 8 && !sparse && shape.m == 16) add(kF16, {kE4m3, kE5m2});
  if (shape.bits == 4) add(kS32, {kS4, kU4}, {"", ".satfinite"});
  if (shape.bits == 1) add(kS32, {kB1}, {".xor.popc", ".and.popc"});
  return all;
}

INSTRUCTION_TEST(Matrix, Dense) {
  for (const Shape& shape : kDenseShapes) {
    for (const Product& product : products_of(shape, false)) check_product(check, shape, product);
  }
}

INSTRUCTION_TEST(Matrix, Sparse) {
  for (const Shape& shape : kSparseShapes) {
    const int selectors =
        shape.bits >= 16 ? 1024 / (shape.bits * shape.k) : 512 / (shape.bits * shape.k);
    for (const Product& product : products_of(shape, true)) {
      for (int selector = 0; selector < selectors; ++selector)
        check_product(check, shape, product, selector);
    }
  }
}

// The lanes from 16 on, whose g is 4 or more, hold the second half.
INSTRUCTION_TEST(Matrix, FourAtOnce) {
  const Layout own_row = LAYOUT(g < 4 ? t : t + 4, i);
  const Layout a_by_columns = LAYOUT(g < 4 ? i : i + 4, t);
  const Layout b_by_rows = LAYOUT(t, g < 4 ? i : i + 4);
  const Layout b_by_columns = LAYOUT(i, g < 4 ? t : t + 4);
  const Layout singles = LAYOUT((t & 1) + (i & 2) + (g < 4 ? 0 : 4), (i & 4) + (t & 2) + (i & 1));
  for (const auto& [d, c] : {std::pair{kF16, kF16}, {kF32, kF16}, {kF32, kF32}}) {
    for (const std::string layouts : {"row.row", "row.col", "col.row", "col.col"}) {
      const Product p = {8, 8, 4, d, kF16, kF16, c};
      const std::string code =
          format("mma.sync.aligned.m8n8k4.{}.{} {}", layouts, p.types(), operands(p, 32, 4, kD));
      Random random = seeded_by(code);
      std::vector<WarpRegisters> before(kAllValues.size());
      std::vector<WarpRegisters> after(kAllValues.size());
      for (size_t i = 0; i < 4 * kAllValues.size(); ++i) {
        const auto takes_part = [i](size_t lane) { return lane / 4 % 4 == i % 4; };
        const Problem problem = make_problem(p, kAllValues[i / 4], random);
        for (WarpRegisters* const warp : {&before[i / 4], &after[i / 4]}) {
          spread(*warp, kA, problem.a, 4, layouts[0] == 'r' ? own_row : a_by_columns, takes_part);
          spread(*warp, kB, problem.b, 4, layouts[4] == 'r' ? b_by_rows : b_by_columns, takes_part);
          spread(*warp, kC, problem.c, 8, c.is(kF16) ? own_row : singles, takes_part);
        }
        spread(after[i / 4], kD, multiply(p, problem), 8, d.is(kF16) ? own_row : singles,
               takes_part);
      }
      check_registers(check, code, 32, before, after);
    }
  }
}

WarpRegisters noisy_warp(Random& random) {
  WarpRegisters warp;
  for (auto& registers : warp) {
    for (uint64_t& value : registers) value = static_cast<uint32_t>(random());
  }
  return warp;
}

uint16_t& half_of(WarpRegisters& warp, int lane, int first, int index) {
  return reinterpret_cast<uint16_t*>(&warp[lane][first + index / 2])[index % 2];
}

// %x0 is the offset of the lane's row, and the matrices are in %x1 to %x4 or replace the address.
void check_transfer(Checker& check, bool stores, int count, const Flag& transposes, bool generic) {
  const std::string address = generic && count != 2 ? "[%generic+16]" : "[%x1+16]";
  const int first = stores ? 2 : 1;
  const std::string list = register_list("%x", first, count);
  const std::string code = format(
      "add.u32 %x1, %x0, %at; cvt.u64.u32 %generic, %x1; cvta.shared.u64 %generic, %generic;"
      "{}matrix.sync.aligned.m8n8.x{}{}{}.b16 {}, {}{}",
      stores ? "st" : "ld", count, transposes.name, generic ? "" : ".shared",
      stores ? address : list, stores ? list : address, stores ? "; mov.u32 %x1, 0" : "");
  Random random = seeded_by(code);
  WarpRegisters before = noisy_warp(random);
  // The rows are all different, and the lanes that name none have wild addresses.
  for (int lane = 0; lane < 8 * count; ++lane) before[lane][0] = (lane * 11 + 5) % 63 * 16;
  WarpRegisters after = before;
  for (int lane = 0; lane < 32; ++lane) {
    after[lane][1] = 0;
    for (int i = 0; i < 2 * count; ++i) {
      Place place = {lane / 4, lane % 4 * 2 + i % 2};
      if (transposes.on) std::swap(place.row, place.column);
      const int half = static_cast<int>(before[i / 2 * 8 + place.row][0] + 16) / 2 + place.column;
      uint16_t& in_memory = half_of(after, half / 16, 24, half % 16);
      uint16_t& in_register = half_of(after, lane, first, i);
      stores ? in_memory = in_register : in_register = in_memory;
    }
  }
  check_registers(check, code, 32, {before}, {after});
}

INSTRUCTION_TEST(Matrix, LoadAndStore) {
  for (const bool stores : {false, true}) {
    for (const int count : {1, 2, 4}) {
      for (const Flag& transposes : optional_flag(".trans")) {
        for (const bool generic : {false, true})
          check_transfer(check, stores, count, transposes, generic);
      }
    }
  }
}

INSTRUCTION_TEST(Matrix, Transpose) {
  Random random(5);
  WarpRegisters before = noisy_warp(random);
  WarpRegisters after = before;
  for (int row = 0; row < 8; ++row) {
    for (int column = 0; column < 8; ++column) {
      half_of(after, column * 4 + row / 2, 0, row % 2) =
          half_of(before, row * 4 + column / 2, 0, column % 2);
    }
  }
  check_registers(check, "movmatrix.sync.aligned.m8n8.trans.b16 %x0, %x0", 32, {before}, {after});
}

// The manual leaves these open. Heddle promises that they are two of mma's side by side.
INSTRUCTION_TEST(Matrix, WmmaFragmentsAreThoseOfMma) {
  const std::pair<std::string, Layout> fragments[] = {
      {"a", kDenseShapes[5].a},
      {"b", LAYOUT(t * 2 + (i & 1) + (i & 2) * 4, i < 4 ? g : g + 8)},
      {"c", LAYOUT((i & 2) == 0 ? g : g + 8, t * 2 + (i & 1) + (i < 4 ? 0 : 8))}};
  for (const auto& [name, layout] : fragments) {
    Random random(6);
    WarpRegisters before = noisy_warp(random);
    Matrix matrix{kF16, 16, 16};
    for (int i = 0; i < 256; ++i) matrix.bits[i] = half_of(before, i / 16, 24, i % 16);
    WarpRegisters after = before;
    const int registers = name == "c" ? 4 : 8;
    for (int first = 0; first < registers; first += 4) spread(after, first, matrix, layout);
    check_registers(check,
                    format("wmma.load.{}.sync.aligned.row.m16n16k16.shared.f16 {}, [%at]", name,
                           register_list("%x", 0, registers)),
                    32, {before}, {after});
  }
}

}  // namespace
}  // namespace heddle::test
