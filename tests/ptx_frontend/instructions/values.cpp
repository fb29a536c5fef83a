#include "values.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "float_oracle.h"

namespace heddle::test {
namespace {

// Of bf16, f16, f32 and f64: a conversion's ties lie this many bits below the leading one.
constexpr std::array kPrecisions{8, 11, 24, 53};

std::vector<Wide> integer_edges(int bits) {
  const Wide top = bit(bits - 1);
  const Wide half = bit(bits / 2);
  std::vector<Wide> edges{0,          1,           -1,       2,        top,      top - 1,
                          3,          4,           top + 1,  -2,       half,     half - 1,
                          -8,         bit(64) / 3, 0x800000, 0xFFFFFF, 0x7FFFFF, 0x80,
                          0x7F7F7F7F, 0x80808080,  0xFF,     10,       65504,    65520};
  for (const int power : {7, 8, 15, 16, 24, 25, 30, 31, 32, 53, 54, 62, 63}) {
    std::vector<Wide> centres{bit(power)};
    for (const int precision : kPrecisions) {
      if (precision > power) continue;
      const Wide tie = bit(power - precision);
      centres.insert(centres.end(), {bit(power) + tie, bit(power) + 3 * tie, bit(power + 1) - tie});
    }
    for (const Wide centre : centres) {
      edges.insert(edges.end(), {centre, centre - 1, centre + 1, -centre, -centre - 1, 1 - centre});
    }
  }
  return edges;
}

std::vector<Wide> float_edges(const Type& type) {
  const Wide minus = sign_bit(type);
  const Wide one = encode(type, 1);
  const Wide inf = infinity(type);
  const Wide normal = bit(fraction_bits(type));
  // (1 + ulp) * 1.5 is a tie, which a tiny addend breaks only if nothing is rounded twice.
  std::vector<Wide> edges{0,
                          minus,
                          one,
                          minus | one,
                          inf,
                          minus | inf,
                          inf + normal / 2 + 5,
                          minus | (inf + 1),
                          1,
                          minus | 1,
                          normal,
                          normal - 1,
                          inf - 1,
                          one + 1,
                          encode(type, 1.5),
                          minus | (one - 1)};
  const double ulp = std::ldexp(1, -fraction_bits(type));
  for (const Wide edge :
       {normal, normal - 1, normal + 1, normal / 2, inf - 1, inf - normal, inf - 2 * normal,
        one - 1, one + 1, encode(type, ulp / 2), encode(type, 0.5), encode(type, 2),
        encode(type, 2.5), encode(type, 3), encode(type, 0.1), minus - 1}) {
    edges.insert(edges.end(), {edge, minus | edge});
  }
  for (const int power : {-150, -149, -134, -133, -127, -126, -25, -24, -15, -14, -1,  0,  7,
                          8,    15,   16,   23,   24,   31,   32,  52,  63,  64,  127, 128}) {
    const double base = std::ldexp(1, power);
    std::vector<double> centres{base, base - 0.5, base + 0.5};
    for (const int precision : kPrecisions) {
      const double tie = std::ldexp(base, -precision);
      centres.insert(centres.end(), {base + tie, base + 3 * tie, base - tie / 2});
    }
    for (const double centre : centres) {
      for (const int step : {0, -1, 1}) {
        edges.insert(edges.end(), {encode(type, centre) + step, encode(type, -centre) + step});
      }
    }
  }
  return edges;
}

std::vector<Wide> scalar_edges(const Type& type) {
  if (type.limit != 0) {
    std::vector<Wide> edges{0};
    for (int size = 1; size <= type.limit; ++size) {
      for (const Wide edge : {size, type.limit + 1 - size}) {
        edges.insert(edges.end(), {edge, type.is_signed() ? -edge : edge});
      }
    }
    return edges;
  }
  if (type.kind == Kind::kCount) {
    return {0, 1, 31, 32, 33, 63, 64, 8, 255, 256, -1, 16, 15, 264, 65, 2, 24, 17, 65536, bit(31)};
  }
  return type.is_float() ? float_edges(type) : integer_edges(type.bits);
}

// Uniform bits seldom carry far or tie, so most values have few ones, few zeros or one run.
uint64_t random_bits(int bits, Random& random) {
  const auto position = [&] { return static_cast<int>(random() % bits); };
  const uint64_t shape = random() % 6;
  uint64_t value = random();
  if (shape == 0) value = static_cast<uint64_t>(low_bits(value, position()));
  if (shape == 1 || shape == 2) {
    value = uint64_t{1} << position();
    const uint64_t other = uint64_t{1} << position();
    value = shape == 1 ? value | other : value - other;
  }
  return static_cast<uint64_t>(low_bits(random() % 3 == 0 ? ~value : value, bits));
}

uint64_t random_float(const Type& type, Random& random) {
  const uint64_t exponents = uint64_t{1} << type.exponent_bits;
  const uint64_t one = exponents / 2 - 1;
  const std::array<uint64_t, 6> choices{
      random(),      one - 2 + random() % 5,    one - 12 + random() % 22, one - 30 + random() % 96,
      random() % 12, one / 2 - 6 + random() % 8};
  const uint64_t exponent = choices[random() % choices.size()] % exponents;
  const uint64_t sign_and_exponent = random() % 2 * exponents + exponent;
  return sign_and_exponent << fraction_bits(type) | random_bits(fraction_bits(type), random);
}

uint64_t random_element(const Type& type, Random& random) {
  if (type.kind == Kind::kCount) return random() % 70;
  return type.is_float() ? random_float(type, random) : random_bits(type.bits, random);
}

size_t cross_size(const std::vector<Type>& types, size_t leading) {
  size_t size = 1;
  for (const Type& type : types) size *= std::min(leading, edge_values(type).size());
  return size;
}

}  // namespace

const std::vector<uint64_t>& edge_values(const Type& type) {
  static std::map<std::pair<std::string_view, int>, std::vector<uint64_t>> known;
  std::vector<uint64_t>& edges = known[{type.name, type.limit}];
  if (!edges.empty()) return edges;
  std::set<uint64_t> seen;
  for (const Wide edge : scalar_edges(type)) {
    const auto value = static_cast<uint64_t>(low_bits(edge, type.bits));
    if (seen.insert(value).second) edges.push_back(value);
  }
  if (type.elements == 2) {
    // The upper halves are the same values in another order.
    const std::vector<uint64_t> halves = edges;
    for (size_t i = 0; i < edges.size(); ++i) edges[i] |= halves[(i ^ 5) % halves.size()] << 16;
  }
  return edges;
}

uint64_t random_value(const Type& type, Random& random) {
  const std::vector<uint64_t>& edges = edge_values(type);
  if (type.limit != 0 || random() % 8 == 0) return edges[random() % edges.size()];
  if (random() % 8 == 0) return edges[random() % std::min<size_t>(edges.size(), 16)];
  const uint64_t first = random_element(type, random);
  return type.elements == 1 ? first : first | random_element(type, random) << 16;
}

Random seeded_by(std::string_view text) {
  uint64_t seed = 0;
  for (const char letter : text) seed = seed * 131 + letter;
  return Random(seed);
}

std::vector<Inputs> make_cases(const std::vector<Type>& types, size_t crossed, size_t drawn) {
  size_t leading = 1;
  while (leading < crossed && cross_size(types, leading + 1) <= crossed) ++leading;
  std::vector<Inputs> cases(cross_size(types, leading));
  size_t period = 1;
  for (size_t source = 0; source < types.size(); ++source) {
    const std::vector<uint64_t>& edges = edge_values(types[source]);
    const size_t count = std::min(leading, edges.size());
    for (size_t i = 0; i < cases.size(); ++i) {
      cases[i][source] = types[source].read(edges[i / period % count]);
    }
    period *= count;
  }
  Random random(1);
  while (cases.size() < period + drawn || cases.size() % 32 != 0) {
    Inputs& inputs = cases.emplace_back();
    for (size_t source = 0; source < types.size(); ++source) {
      inputs[source] = types[source].read(random_value(types[source], random));
    }
  }
  return cases;
}

uint32_t lane_mask(size_t warp, Random& random) {
  const auto any = static_cast<uint32_t>(random());
  const uint32_t one_lane = 1U << any % 32;
  const std::array<uint32_t, 7> masks{~0U, any, 0, one_lane, ~one_lane, one_lane - 1, ~any};
  return masks[warp % masks.size()];
}

}  // namespace heddle::test
