// Comparisons and selections.
#include "float_oracle.h"
#include "harness.h"

namespace heddle::test {
namespace {

enum Order : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

struct Comparison {
  const char* name = "";
  int true_when = 0;
};

std::vector<Comparison> comparisons_of(const Type& t) {
  std::vector<Comparison> all{{"eq", kEqual}, {"ne", kLess | kGreater}};
  if (t.kind == Kind::kBits) return all;
  all.insert(all.end(),
             {{"lt", kLess}, {"le", kLess | kEqual}, {"gt", kGreater}, {"ge", kGreater | kEqual}});
  if (t.kind == Kind::kUnsigned) {
    all.insert(
        all.end(),
        {{"lo", kLess}, {"ls", kLess | kEqual}, {"hi", kGreater}, {"hs", kGreater | kEqual}});
  }
  if (t.is_float()) {
    all.insert(all.end(), {{"equ", kUnordered | kEqual},
                           {"neu", kUnordered | kLess | kGreater},
                           {"ltu", kUnordered | kLess},
                           {"leu", kUnordered | kLess | kEqual},
                           {"gtu", kUnordered | kGreater},
                           {"geu", kUnordered | kGreater | kEqual},
                           {"num", kLess | kEqual | kGreater},
                           {"nan", kUnordered}});
  }
  return all;
}

template <class Number>
Order order_of(Number a, Number b) {
  return a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered;
}

// What set and setp share: everything up to the types, and the sources.
struct Condition {
  Type type;
  Comparison comparison;
  Flag ftz;
  std::string_view combine;
  bool negated = false;

  std::string modifiers() const { return format("{}{}{}", comparison.name, combine, ftz.name); }
  const char* operands() const {
    return combine.empty() ? "%s0, %s1" : negated ? "%s0, %s1, !%s2" : "%s0, %s1, %s2";
  }
  std::vector<Type> sources() const {
    return combine.empty() ? std::vector{type, type} : std::vector{type, type, kPred};
  }
  bool compare(const Inputs& in, int element) const {
    const Wide a = type.element(in.a, element);
    const Wide b = type.element(in.b, element);
    const Order order = type.is_float() ? order_of(decode(type, flush(type, a, ftz.on)),
                                                   decode(type, flush(type, b, ftz.on)))
                                        : order_of(a, b);
    return (comparison.true_when & order) != 0;
  }
  bool combined(bool compared, const Inputs& in) const {
    if (combine.empty()) return compared;
    const bool other = (in.c != 0) != negated;
    return combine == ".and"  ? compared && other
           : combine == ".or" ? compared || other
                              : compared != other;
  }
  bool holds(const Inputs& in, int element) const { return combined(compare(in, element), in); }
};

std::vector<Condition> conditions_of(const Type& t, bool has_ftz) {
  std::vector<Condition> all;
  bool negated = false;
  for (const Comparison& comparison : comparisons_of(t)) {
    for (const Flag& ftz : optional_flag(".ftz", has_ftz)) {
      all.push_back({t, comparison, ftz, "", false});
      for (const char* const combine : {".and", ".or", ".xor"}) {
        all.push_back({t, comparison, ftz, combine, negated});
        negated = !negated;
      }
    }
  }
  return all;
}

bool flushes(const Type& t) { return t.is(kF32) || t.is(kF16) || t.is(kF16x2); }

void check_setp(Checker& check, const Type& t) {
  for (const Condition& condition : conditions_of(t, flushes(t))) {
    const auto code = [&](const char* results) {
      return format("setp.{}.{} {}, {}", condition.modifiers(), t, results, condition.operands());
    };
    const auto first = [&](const Inputs& in) { return condition.holds(in, 0); };
    const auto second = [&](const Inputs& in) {
      return t.elements == 2 ? condition.holds(in, 1)
                             : condition.combined(!condition.compare(in, 0), in);
    };
    check.effort = condition.combine.empty() ? Effort{2048, 256, 6} : kLight;
    if (t.elements == 1) check({code("%d0"), {kPred}, condition.sources()}, first);
    if (t.is(kF16) || t.is(kBf16)) continue;
    check({code("%d0|%d1"), {kPred, kPred}, condition.sources()},
          [&](const Inputs& in) { return join(kPred, first(in), second(in)); });
    if (t.elements == 2 || condition.comparison.true_when != kEqual) continue;
    check({code("%d0|_"), {kPred}, condition.sources()}, first);
    check({code("_|%d0"), {kPred}, condition.sources()}, second);
  }
}

void check_set(Checker& check, const Type& result, const Type& t) {
  const bool has_ftz = flushes(t) && !result.is(kBf16);
  const Wide yes = result.is_float() ? encode(result, 1) : -1;
  for (const Condition& condition : conditions_of(t, has_ftz)) {
    check.effort = condition.combine.empty() ? Effort{256, 128, 1} : kLight;
    check({format("set.{}.{}.{} %d0, {}", condition.modifiers(), result, t, condition.operands()),
           {result},
           condition.sources()},
          [&](const Inputs& in) {
            const Wide first = condition.holds(in, 0) ? yes : 0;
            return t.elements == 1 ? first : join(kB16, first, condition.holds(in, 1) ? yes : 0);
          });
  }
}

INSTRUCTION_TEST(Compare, SetPredicate) {
  for (const Type& t : kScalarTypes) check_setp(check, t);
}

INSTRUCTION_TEST(Compare, SetPredicateFromHalves) {
  for (const Type& t : {kF16, kF16x2, kBf16, kBf16x2}) check_setp(check, t);
}

INSTRUCTION_TEST(Compare, Set) {
  for (const Type& result : {kU32, kS32, kF32}) {
    for (const Type& t : kScalarTypes) check_set(check, result, t);
  }
}

INSTRUCTION_TEST(Compare, SetToHalves) {
  for (const Type& result : {kF16, kBf16}) {
    for (const Type& t : kScalarTypes) check_set(check, result, t);
    check_set(check, result, kF16);
    if (result.is(kBf16)) check_set(check, result, kBf16);
  }
}

INSTRUCTION_TEST(Compare, SetFromHalves) {
  for (const Type& t : {kF16, kBf16}) {
    for (const Type& result : {kU16, kS16, kU32, kS32}) check_set(check, result, t);
  }
  for (const Type& t : {kF16x2, kBf16x2}) {
    for (const Type& result : {t, kU32, kS32}) check_set(check, result, t);
  }
}

INSTRUCTION_TEST(Compare, Select) {
  for (const Type& t : kScalarTypes) {
    check(format("selp.{}", t), t, {t, t, kPred},
          [](const Inputs& in) { return in.c != 0 ? in.a : in.b; });
    check(format("slct.{}.s32", t), t, {t, t, kS32},
          [](const Inputs& in) { return in.c >= 0 ? in.a : in.b; });
    for (const Flag& ftz : optional_flag(".ftz")) {
      check(format("slct{}.{}.f32", ftz.name, t), t, {t, t, kF32}, [=](const Inputs& in) {
        return decode(kF32, flush(kF32, in.c, ftz.on)) >= 0 ? in.a : in.b;
      });
    }
  }
}

}  // namespace
}  // namespace heddle::test
