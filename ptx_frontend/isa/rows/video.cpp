// The video instructions. Intermediate results are exact, however many bits that takes.
#include <fmt/core.h>

#include <algorithm>

#include "ptx_frontend/exec/context.h"
#include "ptx_frontend/exec/settings.h"
#include "ptx_frontend/isa/table.h"

namespace heddle::ptx {
namespace {

using ast::Operand;

// clang-format off
enum class Operation : uint8_t {
  kAdd, kSubtract, kDistance, kMin, kMax, kAverage, kShiftLeft, kShiftRight,
  kEqual, kUnequal, kLess, kLessOrEqual, kGreater, kGreaterOrEqual, kNone,
};
// clang-format on

// In a scalar instruction, a part of a word.
constexpr uint8_t kFirstHalf = 4;  // Bytes come before.
constexpr uint8_t kWholeWord = 6;

struct Video {
  // Parts. For SIMD, a and b have a hex digit for each position, and d has a bit.
  uint16_t a = 0;
  uint16_t b = 0;
  uint8_t d = 0;
  Operation operation = Operation::kNone;
  Operation second = Operation::kNone;  // With c.
  bool signed_a : 1 = false;
  bool signed_b : 1 = false;
  bool signed_d : 1 = false;
  bool wraps : 1 = false;
  bool negates_product : 1 = false;
  bool negates_c : 1 = false;
  bool adds_one : 1 = false;
  bool unused : 1 = false;
};

struct Field {
  unsigned first;
  unsigned bits;

  uint32_t mask() const { return ~0U >> (32 - bits) << first; }

  int64_t read(uint64_t word, bool is_signed) const {
    const uint64_t top = word << (64 - first - bits);
    return is_signed ? static_cast<int64_t>(top) >> (64 - bits) : top >> (64 - bits);
  }

  uint32_t merge(uint32_t value, uint32_t rest) const {
    return (value << first & mask()) | (rest & ~mask());
  }

  template <class Wide>
  Wide clamp(Wide value, bool is_signed) const {
    const Wide least = is_signed ? -(Wide{1} << (bits - 1)) : 0;
    return std::clamp(value, least, least + (Wide{1} << bits) - 1);
  }
};

Field field_of(unsigned part) {
  if (part == kWholeWord) return {0, 32};
  return part < kFirstHalf ? Field{8 * part, 8} : Field{16 * (part - kFirstHalf), 16};
}

template <class Wide>
Wide apply(Operation operation, Wide a, Wide b) {
  switch (operation) {
    case Operation::kAdd:
      return a + b;
    case Operation::kSubtract:
      return a - b;
    case Operation::kDistance:
      return a < b ? b - a : a - b;
    case Operation::kMin:
      return std::min(a, b);
    case Operation::kMax:
      return std::max(a, b);
    case Operation::kAverage:
      return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Operation::kShiftLeft:
      return a << b;
    case Operation::kShiftRight:
      return a >> b;
    case Operation::kNone:
      return a;
    default:
      const std::array outcomes = {a == b, a != b, (a < b), a <= b, (a > b), a >= b};
      return outcomes[static_cast<size_t>(operation) - static_cast<size_t>(Operation::kEqual)];
  }
}

uint32_t scalar(const Video& video, const Mode& mode, uint32_t a, uint32_t b, uint32_t c) {
  const Field place = field_of(video.d);
  int64_t right = field_of(video.b).read(b, video.signed_b);
  if (video.operation == Operation::kShiftLeft || video.operation == Operation::kShiftRight) {
    right = video.wraps ? right & 31 : std::min<int64_t>(right, 32);
  }
  auto value = apply<__int128_t>(video.operation, field_of(video.a).read(a, video.signed_a), right);
  if (mode.sat) value = place.clamp(value, video.signed_d);
  value = apply<__int128_t>(video.second, value, field_of(kWholeWord).read(c, video.signed_d));
  return place.merge(static_cast<uint32_t>(value), c);
}

// The variant is the final shift.
uint32_t multiply_add(const Video& video, const Mode& mode, uint32_t a, uint32_t b, uint32_t c) {
  const Field word = field_of(kWholeWord);
  const __int128_t product = __int128_t{field_of(video.a).read(a, video.signed_a)} *
                             field_of(video.b).read(b, video.signed_b);
  const int64_t addend = word.read(c, video.signed_d);
  const __int128_t sum = (video.negates_product ? -product : product) +
                         (video.negates_c ? -addend : addend) + (video.adds_one ? 1 : 0);
  const __int128_t scaled = sum >> mode.variant;
  return static_cast<uint32_t>(mode.sat ? word.clamp(scaled, video.signed_d) : scaled);
}

template <unsigned kBits>
uint32_t simd(const Video& video, const Mode& mode, uint32_t a, uint32_t b, uint32_t c) {
  const uint64_t both = uint64_t{b} << 32 | a;
  for (unsigned i = 0; i < 32 / kBits; ++i) {
    if ((video.d >> i & 1) == 0) continue;
    const auto read = [&](unsigned selectors, bool is_signed) {
      return Field{(selectors >> 4 * i & 7) * kBits, kBits}.read(both, is_signed);
    };
    const Field place = {i * kBits, kBits};
    int64_t value =
        apply(video.operation, read(video.a, video.signed_a), read(video.b, video.signed_b));
    if (mode.sat) value = place.clamp(value, video.signed_d);
    c = video.second == Operation::kAdd ? c + value : place.merge(value, c);
  }
  return c;
}

template <auto kSemantics>
void each_lane(const Op& op, Context& context, LaneMask lanes) {
  const auto video = settings_of<Video>(op);
  const auto row = [&](size_t operand) { return context.row<uint32_t>(op.operands[operand]); };
  for_each_lane(lanes, [&](unsigned lane) {
    row(0)[lane] = kSemantics(video, op.mode, row(1)[lane], row(2)[lane], row(3)[lane]);
  });
}

Video video_of(const Decoder& d) {
  constexpr std::array<std::string_view, 8> kNames = {"vadd", "vsub",  "vabsdiff", "vmin",
                                                      "vmax", "vavrg", "vshl",     "vshr"};
  const auto is_named = [&d](std::string_view name) { return d.opcode().starts_with(name); };
  Video video;
  video.operation =
      static_cast<Operation>(std::find_if(kNames.begin(), kNames.end(), is_named) - kNames.begin() +
                             d.which({"eq", "ne", "lt", "le", "gt", "ge"}) % 6);
  video.second = d.has("add")   ? Operation::kAdd
                 : d.has("min") ? Operation::kMin
                 : d.has("max") ? Operation::kMax
                                : Operation::kNone;
  std::vector<bool> signs;
  for (const std::string_view modifier : d.modifiers()) {
    if (const std::optional<Type> type = type_named(modifier)) signs.push_back(is_signed(*type));
  }
  video.signed_d = signs.size() == 3 && signs[0];
  video.signed_a = signs[signs.size() - 2];
  video.signed_b = signs.back();
  video.wraps = d.has("wrap");
  return video;
}

ir::Instruction& emit_video(Decoder& d, Handler handler, const Video& video) {
  const auto whole = [&d](size_t index) {
    Operand operand = d[index];
    if (index < 3) operand.component = {};
    if (index > 0 && d.opcode() == "vmad") operand.minus = false;
    return operand;
  };
  Values sources;
  for (size_t i = 1; i <= 3; ++i)
    sources.push_back(i < d.operand_count() ? d.source(whole(i), Type::kU32) : d.word(0));
  ir::Instruction& instruction = d.emit(handler, {d.destination(whole(0), Type::kU32)}, sources);
  set_settings(instruction, video);
  return instruction;
}

[[noreturn]] void fail_selector(const Decoder& d, const Operand& operand) {
  d.fail(operand, fmt::format("'{}' cannot select '.{}' here", d.opcode(), operand.component));
}

uint8_t part_of(const Decoder& d, const Operand& operand) {
  constexpr std::array<std::string_view, 7> kParts = {"b0", "b1", "b2", "b3", "h0", "h1", ""};
  const auto* const found = std::find(kParts.begin(), kParts.end(), operand.component);
  if (found == kParts.end()) fail_selector(d, operand);
  return found - kParts.begin();
}

Video scalar_video_of(const Decoder& d) {
  Video video = video_of(d);
  video.d = part_of(d, d[0]);
  video.a = part_of(d, d[1]);
  video.b = part_of(d, d[2]);
  return video;
}

void decode_scalar(Decoder& d) {
  const Video video = scalar_video_of(d);
  const int uses_of_c =
      (video.d != kWholeWord ? 1 : 0) + (video.second != Operation::kNone ? 1 : 0);
  if (uses_of_c != static_cast<int>(d.operand_count()) - 3) {
    d.fail("a fourth operand goes with either a second operation or a part of the destination");
  }
  emit_video(d, &each_lane<scalar>, video);
}

void decode_multiply_add(Decoder& d) {
  Video video = scalar_video_of(d);
  if (video.d != kWholeWord) fail_selector(d, d[0]);
  video.negates_product = d[1].minus != d[2].minus;
  video.negates_c = d[3].minus;
  video.adds_one = d.has("po");
  if (video.negates_product + video.negates_c + video.adds_one > 1) {
    d.fail("only one of '.po', a negated product and a negated addend is allowed");
  }
  video.signed_d = video.signed_a || video.signed_b || video.negates_product || video.negates_c;
  emit_video(d, &each_lane<multiply_add>, video).mode.variant = d.has("shr7")    ? 7
                                                                : d.has("shr15") ? 15
                                                                                 : 0;
}

void decode_simd(Decoder& d) {
  const bool of_bytes = d.opcode().ends_with('4');
  const unsigned count = of_bytes ? 4 : 2;
  // The positions, highest first.
  const auto digits_of = [&](const Operand& operand, std::string_view usual, unsigned limit) {
    if (operand.component.empty()) return usual.substr(4 - count);
    const std::string_view digits = operand.component.substr(1);
    const auto is_valid = [limit](char digit) {
      return static_cast<unsigned>(digit - '0') < limit;
    };
    if (operand.component[0] != (of_bytes ? 'b' : 'h') || digits.empty() ||
        !std::all_of(digits.begin(), digits.end(), is_valid)) {
      fail_selector(d, operand);
    }
    return digits;
  };
  const auto selectors_of = [&](const Operand& operand, std::string_view usual) {
    const std::string_view digits = digits_of(operand, usual, 2 * count);
    if (digits.size() != count) fail_selector(d, operand);
    uint16_t selectors = 0;
    for (const char digit : digits) selectors = selectors << 4 | (digit - '0');
    return selectors;
  };
  Video video = video_of(d);
  video.a = selectors_of(d[1], "3210");
  video.b = selectors_of(d[2], of_bytes ? "7654" : "0032");
  for (const char digit : digits_of(d[0], "3210", count)) video.d |= 1U << (digit - '0');
  emit_video(d, of_bytes ? &each_lane<simd<8>> : &each_lane<simd<16>>, video);
}

}  // namespace

void add_video_rows(InstructionTable& table) {
  constexpr Unit kUnit = Unit::kInteger;
  table.add("vadd|vsub|vabsdiff|vmin|vmax $word $word $word {sat} {add|min|max}", "d a b c?", kUnit,
            decode_scalar);
  table.add("vshl|vshr $word $word u32 {sat} clamp|wrap {add|min|max}", "d a b c?", kUnit,
            decode_scalar);
  table.add("vset $word $word $icmp {add|min|max}", "d a b c?", kUnit, decode_scalar);
  table.add("vmad $word $word $word {po} {sat} {shr7|shr15}", "d a b c", kUnit,
            decode_multiply_add);
  table.add("vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2 $word $word $word {sat|add}", "d a b c",
            kUnit, decode_simd);
  table.add("vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4 $word $word $word {sat|add}", "d a b c",
            kUnit, decode_simd);
  table.add("vset2|vset4 $word $word $icmp {add}", "d a b c", kUnit, decode_simd);
}

}  // namespace heddle::ptx
