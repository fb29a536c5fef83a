#include "ptx_frontend/isa/elementary.h"
#include "ptx_frontend/isa/float_semantics.h"

namespace heddle::ptx {
namespace {

constexpr Unit kUnit = Unit::kSpecial;

template <double (*kFunction)(double)>
Decode approximation() {
  return single_precision([](float a) { return static_cast<float>(kFunction(a)); });
}

// These read and write only the upper word of a double.
template <class Function>
uint64_t on_upper_word(double a, Function function) {
  constexpr uint64_t kUpper = 0xFFFF'FFFF'0000'0000;
  const double result = flush(function(flush(from_cell<double>(to_cell(a) & kUpper))));
  return std::isnan(result) ? 0x7FFF'FFFF'0000'0000 : to_cell(result) & kUpper;
}

}  // namespace

void add_approximate_rows(InstructionTable& table) {
  table.add("sin approx {ftz} f32", "T T", kUnit, approximation<elementary::sin>());
  table.add("cos approx {ftz} f32", "T T", kUnit, approximation<elementary::cos>());
  table.add("lg2 approx {ftz} f32", "T T", kUnit, approximation<elementary::log2>());
  table.add("ex2 approx {ftz} f32", "T T", kUnit, approximation<elementary::exp2>());
  table.add("tanh approx f32", "T T", kUnit, approximation<elementary::tanh>());

  // This is a * (1 / b), and the reciprocal of a huge b is flushed to zero.
  table.add("div approx {ftz} f32", "T T T", kUnit, single_precision([](float a, float b) {
              return std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b;
            }));
  table.add("rcp approx ftz f64", "T T", kUnit,
            plain([](double a) { return on_upper_word(a, [](double x) { return 1 / x; }); }));
  table.add("rsqrt approx ftz f64", "T T", kUnit, plain([](double a) {
              return on_upper_word(a, [](double x) { return 1 / std::sqrt(x); });
            }));
}

}  // namespace heddle::ptx
