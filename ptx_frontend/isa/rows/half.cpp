#include "ptx_frontend/exec/floating.h"
#include "ptx_frontend/isa/elementary.h"
#include "ptx_frontend/isa/semantics.h"

namespace heddle::ptx {
namespace {

constexpr Unit kUnit = Unit::kFp16;

// Products of halves are exact in FP64, and sums are rounded to odd, so each result is rounded
// once.
template <class Lambda>
struct EachHalf {
  template <class... Words>
  uint32_t operator()(const Mode& mode, Words... words) const {
    const FloatFormat format = format_of(mode.type);
    const auto read = [&](uint32_t bits) {
      if (mode.ftz && (bits & format.infinity()) == 0) bits &= format.sign();
      return decode(format, bits);
    };
    const auto half = [&](unsigned shift) -> uint32_t {
      return encode(format, Lambda{}(mode, read(words >> shift)...), mode) << shift;
    };
    return bytes_of(mode.type) == 4 ? half(0) | half(16) : half(0);
  }
};

template <class Lambda>
Decode halves(Lambda /*arithmetic*/) {
  return [](Decoder& d) {
    if (d.has("xorsign") != d.has("abs")) d.fail("'.xorsign' and '.abs' go together");
    const EachHalf<Lambda> semantics;
    if constexpr (std::is_invocable_v<Lambda, Mode, double>) {
      emit_row(d, handler_of<uint32_t>(d.target(), semantics));
    } else if constexpr (std::is_invocable_v<Lambda, Mode, double, double>) {
      emit_row(d, handler_of<uint32_t, uint32_t>(d.target(), semantics));
    } else {
      emit_row(d, handler_of<uint32_t, uint32_t, uint32_t>(d.target(), semantics));
    }
  };
}

template <bool kMaximum>
Decode half_extremum() {
  return halves([](const Mode& mode, double a, double b) {
    if (!mode.xorsign) return extremum<double, kMaximum>(a, b, mode.keep_nan);
    const double sign = std::signbit(a) != std::signbit(b) ? -1 : 1;
    return std::copysign(extremum<double, kMaximum>(std::abs(a), std::abs(b), mode.keep_nan), sign);
  });
}

}  // namespace

void add_half_rows(InstructionTable& table) {
  const auto add_both = [&table](std::string_view f16, std::string_view bf16,
                                 std::string_view operands, Unit unit, const Decode& decode) {
    table.add(f16, operands, unit, decode);
    table.add(bf16, operands, unit, decode);
  };
  add_both("add {rn} {ftz} {sat} $f16", "add {rn} $bf16", "T T T", kUnit,
           halves([](const Mode&, double a, double b) { return sum_rounded_to_odd(a, b); }));
  add_both("sub {rn} {ftz} {sat} $f16", "sub {rn} $bf16", "T T T", kUnit,
           halves([](const Mode&, double a, double b) { return sum_rounded_to_odd(a, -b); }));
  add_both("mul {rn} {ftz} {sat} $f16", "mul {rn} $bf16", "T T T", kUnit,
           halves([](const Mode&, double a, double b) { return a * b; }));
  add_both("fma rn {ftz} {sat|relu} $f16", "fma rn {relu} $bf16", "T T T T", kUnit,
           halves([](const Mode&, double a, double b, double c) {
             return sum_rounded_to_odd(a * b, c);
           }));
  table.add("fma rz|rm|rp {relu} $bf16", "T T T T", kUnit, refuse);  // Only ptxas knows these.
  add_both("neg {ftz} $f16", "neg $bf16", "T T", kUnit,
           halves([](const Mode&, double a) { return -a; }));
  add_both("abs {ftz} $f16", "abs $bf16", "T T", kUnit,
           halves([](const Mode&, double a) { return std::abs(a); }));
  add_both("min {ftz} {NaN} {xorsign} {abs} $f16", "min {NaN} {xorsign} {abs} $bf16", "T T T",
           kUnit, half_extremum<false>());
  add_both("max {ftz} {NaN} {xorsign} {abs} $f16", "max {NaN} {xorsign} {abs} $bf16", "T T T",
           kUnit, half_extremum<true>());
  add_both("ex2 approx $f16", "ex2 approx ftz $bf16", "T T", Unit::kSpecial,
           halves([](const Mode&, double a) { return elementary::exp2(a); }));
  table.add("tanh approx $f16|$bf16", "T T", Unit::kSpecial,
            halves([](const Mode&, double a) { return elementary::tanh(a); }));
}

}  // namespace heddle::ptx
