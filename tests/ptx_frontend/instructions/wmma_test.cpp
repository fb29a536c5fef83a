// wmma's fragments are opaque, so each test goes from matrices in memory to a matrix in memory.
#include <algorithm>

#include "matrix_check.h"

namespace heddle::test {
namespace {

constexpr size_t kMatrixBytes = 2048;
constexpr size_t kBlockWords = 4 * kMatrixBytes / 8;
constexpr int kPaddingBits = 256;

// How one of A, B, C and D lies in memory.
struct Storage {
  int index = 0;
  Type type;
  int rows = 0, columns = 0;
  bool by_columns = false;
  bool padded = false;

  int stride() const {
    return (by_columns ? rows : columns) + (padded ? kPaddingBits / type.bits : 0);
  }
  const char* layout() const { return by_columns ? "col" : "row"; }

  std::string fragment() const {
    const int count =
        index < 2 && type.is(kF16) ? 8 : rows * columns * type.bits / 32 / std::max(type.bits, 32);
    return register_list("%x", 8 * index, count);
  }

  std::string transfer(const Product& p, const std::string& space) const {
    const std::string address = format("[%base+{}]", index * kMatrixBytes);
    return format("wmma.{}.{}.sync.aligned.{}.{}{}.{} {}, {}{};\n", index < 3 ? "load" : "store",
                  "abcd"[index], layout(), p.shape(), space, type, index < 3 ? fragment() : address,
                  index < 3 ? address : fragment(), padded ? format(", {}", stride()) : "");
  }

  void write(uint64_t* block, const Matrix& matrix) const {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        put_element(block + index * kMatrixBytes / 8,
                    by_columns ? column * stride() + row : row * stride() + column, type.bits,
                    matrix.at(row, column));
      }
    }
  }
};

std::string module_with(const std::string& code, int bits, const std::string& space, bool shared) {
  const auto copy = [shared](const char* label, const char* move) {
    return !shared ? ""
                   : format(R"(bar.sync 0; mul.wide.u32 %i, %lane, 8; mov.u64 %tile, tile;
        {0}: add.u64 %far, %block, %i; add.u64 %near, %tile, %i; {1}
        add.u64 %i, %i, 256; setp.lt.u64 %more, %i, {2}; @%more bra {0}; bar.sync 0;)",
                            label, move, 8 * kBlockWords);
  };
  return format(R"({}.entry test(.param .u64 buffer) {{
      .shared .align 32 .b8 tile[{}];
      .reg .b{} %x<32>; .reg .b32 %lane, %id; .reg .pred %more;
      .reg .b64 %block, %base, %tile, %near, %far, %i, %word;
      mov.u32 %lane, %tid.x; mov.u32 %id, %ctaid.x;
      ld.param.u64 %block, [buffer]; mad.wide.u32 %block, %id, {}, %block;
      {} {} {} {} }})",
                kModuleHeader, 8 * kBlockWords, bits, 8 * kBlockWords,
                copy("in", "ld.global.b64 %word, [%far]; st.shared.b64 [%near], %word;"),
                !shared         ? "mov.u64 %base, %block;"
                : space.empty() ? "cvta.shared.u64 %base, tile;"
                                : "mov.u64 %base, tile;",
                code, copy("out", "ld.shared.b64 %word, [%near]; st.global.b64 [%far], %word;"));
}

// The variants go through every pair of layouts of A and B, and every way to reach memory.
void check_product(Checker& check, const Product& p, int variant) {
  const bool is_narrow = p.a.bits < 8;
  const bool padded = variant % 3 != 0;
  const Storage a = {0, p.a, p.m, p.k, !is_narrow && variant % 2 == 1, padded};
  const Storage b = {1, p.b, p.k, p.n, is_narrow || variant / 2 == 1, !padded};
  const Storage c = {2, p.c, p.m, p.n, variant % 2 == 0, padded};
  const Storage d = {3, p.d, p.m, p.n, variant / 2 == 0, !padded};
  const std::string types = p.a.is(kF16) ? format("{}.{}", p.d, p.c) : p.types();
  const std::string product =
      format("wmma.mma.sync.aligned.{}.{}.{}.{} {}, {}, {}, {};\n", a.layout(), b.layout(),
             p.shape(), types, d.fragment(), a.fragment(), b.fragment(), c.fragment());
  if (check.only_surveys(product)) return;
  Random random = seeded_by(p.types() + p.shape());
  const int way = static_cast<int>((variant + random()) % 4);
  const std::string space = way == 0 ? ".global" : way == 1 ? ".shared" : "";
  const std::string code = a.transfer(p, space) + b.transfer(p, space) + c.transfer(p, space) +
                           product + d.transfer(p, space);

  std::vector<uint64_t> buffer(kAllValues.size() * kBlockWords);
  std::generate(buffer.begin(), buffer.end(), random);
  std::vector<uint64_t> expected = buffer;
  for (size_t i = 0; i < kAllValues.size(); ++i) {
    const Problem problem = make_problem(p, kAllValues[i], random);
    for (uint64_t* const block : {&buffer[i * kBlockWords], &expected[i * kBlockWords]}) {
      a.write(block, problem.a);
      b.write(block, problem.b);
      c.write(block, problem.c);
    }
    d.write(&expected[i * kBlockWords], multiply(p, problem));
  }
  const std::string module = module_with(code, std::max(p.a.bits, 32), space, way % 2 == 1);
  if (!check.run({code, module, kAllValues.size(), 32, {}, true}, buffer)) return;
  const auto [got, wanted] = std::mismatch(buffer.begin(), buffer.end(), expected.begin());
  if (got == buffer.end()) return;
  Checker::fail(
      format("{}word {} is {}, not {}", code, got - buffer.begin(), hex(*got), hex(*wanted)));
}

void check_variants(Checker& check, const Product& product) {
  for (int variant = 0; variant < 4; ++variant) check_product(check, product, variant);
}

INSTRUCTION_TEST(Wmma, EachOfThreeShapes) {
  for (const auto& [m, n] : {std::pair{16, 16}, {8, 32}, {32, 8}}) {
    for (const Type& d : {kF16, kF32}) {
      for (const Type& c : {kF16, kF32}) check_variants(check, {m, n, 16, d, kF16, kF16, c});
    }
    check_variants(check, {m, n, 16, kF32, kBf16, kBf16, kF32});
    check_variants(check, {m, n, 16, kS32, kS8, kS8, kS32});
    check_variants(check, {m, n, 16, kS32, kU8, kU8, kS32, ".satfinite"});
  }
}

INSTRUCTION_TEST(Wmma, OneShapeEach) {
  check_variants(check, {16, 16, 8, kF32, kTf32, kTf32, kF32});
  for (const char* mode : {"", ".rz", ".rm", ".rp"})
    check_variants(check, {8, 8, 4, kF64, kF64, kF64, kF64, mode});
  check_variants(check, {8, 8, 32, kS32, kS4, kS4, kS32, ".satfinite"});
  check_variants(check, {8, 8, 32, kS32, kU4, kU4, kS32});
  for (const char* count : {".xor.popc", ".and.popc"})
    check_variants(check, {8, 8, 128, kS32, kB1, kB1, kS32, count});
}

}  // namespace
}  // namespace heddle::test
