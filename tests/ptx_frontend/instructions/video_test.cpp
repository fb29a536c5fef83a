// The video instructions, after the manual's pseudocode.
#include <algorithm>

#include "harness.h"

namespace heddle::test {
namespace {

using Binary = std::function<Wide(Wide, Wide)>;
using Named = std::vector<std::pair<std::string, Binary>>;

const Named kArithmetic = {{"add", std::plus<>()},
                           {"sub", std::minus<>()},
                           {"absdiff", [](Wide a, Wide b) { return std::max(a - b, b - a); }},
                           {"min", [](Wide a, Wide b) { return std::min(a, b); }},
                           {"max", [](Wide a, Wide b) { return std::max(a, b); }}};
const Named kComparisons = {{".eq", std::equal_to<>()}, {".ne", std::not_equal_to<>()},
                            {".lt", std::less<>()},     {".le", std::less_equal<>()},
                            {".gt", std::greater<>()},  {".ge", std::greater_equal<>()}};

Type resized(Type type, int bits) {
  type.bits = bits;
  return type;
}

struct Part {
  std::string_view name;
  int bits, index;

  Wide of(Wide word, const Type& type) const { return resized(type, bits).element(word, index); }
  Wide merged(Wide value, Wide rest) const {
    return (rest & ~(low_bits(-1, bits) << bits * index)) | low_bits(value, bits) << bits * index;
  }
};
constexpr std::array<Part, 7> kParts{{{"", 32, 0},
                                      {".b0", 8, 0},
                                      {".b1", 8, 1},
                                      {".b2", 8, 2},
                                      {".b3", 8, 3},
                                      {".h0", 16, 0},
                                      {".h1", 16, 1}}};

// Half are whole words.
Part any_part(Random& random) { return kParts[random() % 2 * (1 + random() % 6)]; }

struct Types {
  Type d, a, b;
};

// Those of a comparison have an unsigned d, and those of a shift an unsigned b.
std::vector<Types> all_types(bool any_d = true, bool any_b = true) {
  std::vector<Types> all;
  for (int i = 0; i < 8; ++i) {
    const auto type = [i](int which) { return bit_at(i, which) ? kS32 : kU32; };
    if ((any_d || !bit_at(i, 0)) && (any_b || !bit_at(i, 2)))
      all.push_back({type(0), type(1), type(2)});
  }
  return all;
}

void check_scalar(Checker& check, const std::string& opcode, const Types& t, bool saturates,
                  const Binary& operation) {
  Random random = seeded_by(opcode);
  const auto check_one = [&](const std::string& second, const Binary& combine, const Part& d) {
    const Part a = any_part(random);
    const Part b = any_part(random);
    const bool has_c = combine || d.bits != 32;
    check({format("{}{} %d0{}, %s0{}, %s1{}{}", opcode, second, d.name, a.name, b.name,
                  has_c ? ", %s2" : ""),
           {kB32},
           {kB32, kB32, t.d}},
          [=](const Inputs& in) {
            Wide value = operation(a.of(in.a, t.a), b.of(in.b, t.b));
            if (saturates) value = resized(t.d, d.bits).clamp(value);
            return combine ? combine(value, in.c) : d.merged(value, in.c);
          });
  };
  check_one("", nullptr, kParts[0]);
  check_one("", nullptr, kParts[1 + random() % 6]);
  const auto& [name, combine] = kArithmetic[std::array{0, 3, 4}[random() % 3]];
  check_one("." + name, combine, kParts[0]);
}

// A literal cannot take a selector.
constexpr Effort kInRegisters{256, 128, 0};

INSTRUCTION_TEST(Video, Arithmetic) {
  check.effort = kInRegisters;
  for (const auto& [name, operation] : kArithmetic) {
    for (const Types& t : all_types()) {
      for (const Flag& sat : optional_flag(".sat"))
        check_scalar(check, format("v{}.{}.{}.{}{}", name, t.d, t.a, t.b, sat.name), t, sat.on,
                     operation);
    }
  }
}

INSTRUCTION_TEST(Video, ShiftAndCompare) {
  check.effort = kInRegisters;
  for (const Types& t : all_types(true, false)) {
    for (int i = 0; i < 8; ++i) {
      const bool left = bit_at(i, 0), wraps = bit_at(i, 1), saturates = bit_at(i, 2);
      check_scalar(check,
                   format("vsh{}.{}.{}.u32{}.{}", left ? 'l' : 'r', t.d, t.a,
                          saturates ? ".sat" : "", wraps ? "wrap" : "clamp"),
                   t, saturates, [=](Wide a, Wide b) {
                     const int count = static_cast<int>(wraps ? b % 32 : std::min<Wide>(b, 32));
                     return left ? a * bit(count) : a >> count;
                   });
    }
  }
  for (const auto& [name, comparison] : kComparisons) {
    for (const Types& t : all_types(false))
      check_scalar(check, format("vset.{}.{}{}", t.a, t.b, name), t, false, comparison);
  }
}

INSTRUCTION_TEST(Video, MultiplyAdd) {
  check.effort = kInRegisters;
  Random random(7);
  for (const Types& t : all_types()) {
    for (const std::string signs : {"   ", "-  ", " - ", "-- ", "  -", "---", "+++"}) {
      for (const Flag& sat : optional_flag(".sat")) {
        const Part a = any_part(random);
        const Part b = any_part(random);
        const int scale = std::array{0, 7, 15}[random() % 3];
        const bool plus_one = signs == "+++";
        const std::string shown = plus_one ? "   " : signs;
        const bool negated = signs[0] != signs[1];
        const bool is_signed = t.a.is_signed() || t.b.is_signed() || negated || signs[2] == '-';
        const Type final = is_signed ? kS32 : kU32;
        check({format("vmad.{}.{}.{}{}{}{} %d0, {}%s0{}, {}%s1{}, {}%s2", t.d, t.a, t.b,
                      plus_one ? ".po" : "", sat.name, scale == 0 ? "" : format(".shr{}", scale),
                      shown[0], a.name, shown[1], b.name, shown[2]),
               {kB32},
               {kB32, kB32, kB32}},
              [=](const Inputs& in) {
                const Wide product = a.of(in.a, t.a) * b.of(in.b, t.b);
                const Wide sum = (negated ? ~product : product) +
                                 final.read(signs[2] == '-' ? ~in.c : in.c) +
                                 (plus_one || negated || signs[2] == '-' ? 1 : 0);
                return sat.on ? final.clamp(sum >> scale) : sum >> scale;
              });
      }
    }
  }
}

void check_simd(Checker& check, const std::string& opcode, int count, const Types& t,
                const std::string& last, const Binary& operation) {
  Random random = seeded_by(opcode + last);
  const bool selects = random() % 3 != 0;
  const int bits = 32 / count;
  const Wide mask = selects ? 1 + random() % (bit(count) - 1) : -1;
  std::array<int, 4> from_a{};
  std::array<int, 4> from_b{};
  std::array<std::string, 3> selectors;
  if (selects) selectors.fill(count == 4 ? ".b" : ".h");
  for (int i = count; i-- > 0;) {
    from_a[i] = selects ? static_cast<int>(random() % (2 * count)) : i;
    from_b[i] = selects ? static_cast<int>(random() % (2 * count)) : count + i;
    if (!selects) continue;
    if (bit_at(mask, i)) selectors[0] += std::to_string(i);
    selectors[1] += std::to_string(from_a[i]);
    selectors[2] += std::to_string(from_b[i]);
  }
  check({format("{}{} %d0{}, %s0{}, %s1{}, %s2", opcode, last, selectors[0], selectors[1],
                selectors[2]),
         {kB32},
         {kB32, kB32, kB32}},
        [=](const Inputs& in) {
          const Wide both = in.b << 32 | in.a;
          Wide d = in.c;
          for (int i = 0; i < count; ++i) {
            Wide value = operation(resized(t.a, bits).element(both, from_a[i]),
                                   resized(t.b, bits).element(both, from_b[i]));
            if (last == ".sat") value = resized(t.d, bits).clamp(value);
            if (bit_at(mask, i))
              d = last == ".add" ? d + value : Part{"", bits, i}.merged(value, d);
          }
          return d;
        });
}

INSTRUCTION_TEST(Video, Simd) {
  check.effort = {64, 128, 0};
  Named operations = kArithmetic;
  operations.emplace_back("avrg",
                          [](Wide a, Wide b) { return (a + b + (a + b < 0 ? -1 : 1)) / 2; });
  for (const int count : {2, 4}) {
    for (const auto& [name, operation] : operations) {
      for (const Types& t : all_types()) {
        for (const char* last : {"", ".sat", ".add"})
          check_simd(check, format("v{}{}.{}.{}.{}", name, count, t.d, t.a, t.b), count, t, last,
                     operation);
      }
    }
    for (const auto& [name, comparison] : kComparisons) {
      for (const Types& t : all_types(false)) {
        for (const char* last : {"", ".add"})
          check_simd(check, format("vset{}.{}.{}{}", count, t.a, t.b, name), count, t, last,
                     comparison);
      }
    }
  }
}

}  // namespace
}  // namespace heddle::test
