#include "matrix_check.h"

#include <cstring>

namespace heddle::test {
namespace {

uint64_t random_element(const Type& type, Values values, Random& random) {
  const auto any = static_cast<uint64_t>(low_bits(random(), type.bits));
  if (type.is(kS32) && values == Values::kExtreme) return 0x7FFF'FFF0 + any % 32;
  if (!type.is_float() || values == Values::kAny) return any;
  const Wide exponent =
      values == Values::kExtreme ? any % 2 : bit(type.exponent_bits - 1) - 3 + random() % 5;
  return (any & ~infinity(type)) | exponent << fraction_bits(type);
}

Matrix random_matrix(const Type& type, int rows, int columns, Values values, Random& random) {
  Matrix matrix{type, rows, columns};
  for (uint64_t& element : matrix.bits) element = random_element(type, values, random);
  return matrix;
}

std::vector<double> numbers_in(const Matrix& matrix) {
  const Type& type = matrix.type;
  std::vector<double> numbers;
  for (const uint64_t bits : matrix.bits) {
    numbers.push_back(type.is(kE4m3)    ? decode_e4m3(bits)
                      : type.is(kTf32)  ? decode(type, bits & ~0x1FFFU)
                      : type.is_float() ? decode(type, bits)
                                        : static_cast<double>(type.read(bits)));
  }
  return numbers;
}

Wide sum_of_doubles(const Product& product, const Problem& problem, int row, int column) {
  Rounding rounding = Rounding::kNearest;
  for (const RoundingMode& mode : kRoundingModes) {
    if (mode.name == product.modifier) rounding = mode.rounding;
  }
  Wide sum = problem.c.at(row, column);
  for (int k = 0; k < product.k; ++k) {
    sum = compute(Operation::kFma, kF64, {problem.a.at(row, k), problem.b.at(k, column), sum},
                  rounding);
  }
  return sum;
}

}  // namespace

Problem make_problem(const Product& product, Values values, Random& random) {
  return {random_matrix(product.a, product.m, product.k, values, random),
          random_matrix(product.b, product.k, product.n,
                        values == Values::kExtreme ? Values::kModerate : values, random),
          random_matrix(product.c, product.m, product.n, values, random)};
}

Matrix multiply(const Product& product, const Problem& problem) {
  const std::vector<double> a = numbers_in(problem.a);
  const std::vector<double> b = numbers_in(problem.b);
  const std::vector<double> c = numbers_in(problem.c);
  const bool differences = product.modifier == ".xor.popc";
  Matrix d{product.d, product.m, product.n};
  for (int row = 0; row < product.m; ++row) {
    for (int column = 0; column < product.n; ++column) {
      double sum = c[row * product.n + column];
      for (int k = 0; k < product.k; ++k) {
        if (problem.a.absent[row * product.k + k]) continue;
        const double x = a[row * product.k + k];
        const double y = b[k * product.n + column];
        sum += differences ? static_cast<double>(x != y) : x * y;
      }
      const Wide result = product.d.is(kF64)     ? sum_of_doubles(product, problem, row, column)
                          : product.d.is_float() ? encode(product.d, sum)
                          : product.modifier == ".satfinite" ? kS32.clamp(static_cast<Wide>(sum))
                                                             : static_cast<Wide>(sum);
      d.at(row, column) = static_cast<uint64_t>(low_bits(result, product.d.bits));
    }
  }
  return d;
}

void put_element(void* memory, size_t index, int bits, uint64_t value) {
  uint8_t* const first = static_cast<uint8_t*>(memory) + index * bits / 8;
  if (bits >= 8) return void(std::memcpy(first, &value, bits / 8));
  const size_t shift = index * bits % 8;
  *first = (*first & ~(low_bits(-1, bits) << shift)) | value << shift;
}

void check_registers(Checker& check, const std::string& code, int bits,
                     const std::vector<WarpRegisters>& before,
                     const std::vector<WarpRegisters>& after) {
  const bool uses_shared = code.find("%at") != std::string::npos;
  std::string in;
  std::string out;
  for (int i = 0; i < 32; ++i) {
    in += format("ld.global.b{} %x{}, [%row+{}];\n", bits, i, 8 * i);
    if (uses_shared && i >= 24) {
      in += format("st.shared.b32 [%own+{}], %x{};\n", 4 * (i - 24), i);
      out += format("ld.shared.b32 %x{}, [%own+{}];\n", i, 4 * (i - 24));
    }
    out += format("st.global.b{} [%row+{}], %x{};\n", bits, 8 * i, i);
  }
  // The odd lanes come late, and the instruction must wait for them.
  const std::string module = format(R"({}.entry test(.param .u64 buffer) {{
      .shared .align 16 .b8 tile[1024];
      .reg .b{} %x<32>; .reg .b32 %lane, %id, %at, %own; .reg .b64 %row, %generic; .reg .pred %odd;
      mov.u32 %lane, %tid.x; mov.u32 %id, %ctaid.x; mad.lo.u32 %id, %id, 32, %lane;
      ld.param.u64 %row, [buffer]; mad.wide.u32 %row, %id, 256, %row;
      mov.u32 %at, tile; mad.lo.u32 %own, %lane, 32, %at;
      {} bar.sync 0;
      and.b32 %id, %lane, 1; setp.ne.u32 %odd, %id, 0; @%odd bra late;
      together: {}; bar.sync 0; {} ret;
      late: nanosleep.u32 1; bra together; }})",
                                    kModuleHeader, bits, in, code, out);
  std::vector<uint64_t> buffer(before.size() * 1024);
  std::memcpy(buffer.data(), before.data(), before.size() * sizeof(WarpRegisters));
  if (!check.run({code, module, static_cast<uint32_t>(before.size())}, buffer)) return;
  for (size_t i = 0; i < buffer.size(); ++i) {
    const uint64_t wanted = after[i / 1024][i / 32 % 32][i % 32];
    if (buffer[i] == wanted) continue;
    return Checker::fail(format("{}: in warp {}, lane {} has {} in %x{}, not {}", code, i / 1024,
                                i / 32 % 32, hex(buffer[i]), i % 32, hex(wanted)));
  }
}

std::string register_list(const std::string& name, int first, int count) {
  std::string list;
  for (int i = 0; i < count; ++i) list += format("{}{}{}", i == 0 ? "{" : ", ", name, first + i);
  return list + "}";
}

}  // namespace heddle::test
