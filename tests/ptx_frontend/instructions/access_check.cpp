// A block is one warp with one pattern of addresses. It copies its shared and local memory in from
// its record in the buffer, runs the instruction, and copies them and its registers back.
#include "access_check.h"

#include <algorithm>
#include <cstring>

namespace heddle::test {
namespace {

constexpr size_t kRegionBytes = 1280;
constexpr size_t kLocalBytes = 64;
constexpr size_t kMargin = 16;  // Below the first address, so a displacement never wraps it.
constexpr size_t kPatterns = 8;
constexpr size_t kUniformPattern = 1;

struct Record {
  struct Lane {
    uint64_t active, region, offset, registers[4], padding;
  } lanes[32];
  uint8_t global[kRegionBytes];
  uint8_t shared[kRegionBytes];
  uint8_t local[32][kLocalBytes];
};
constexpr size_t kRecordWords = sizeof(Record) / 8;

// Which of 64 elements a lane uses. The last is unit stride to anything that looks only at its
// ends.
size_t element_for(size_t pattern, size_t lane, Random& random) {
  const std::array<size_t, kPatterns> elements{lane,
                                               5,
                                               2 * lane,
                                               31 - lane,
                                               random() % 64,
                                               lane / 4,
                                               lane % 16 + lane / 16 * 40,
                                               lane == 13 ? 50 : lane};
  return elements[pattern];
}

const std::vector<uint64_t>& noise() {
  static const std::vector<uint64_t> words = [] {
    std::vector<uint64_t> made(128 * kRecordWords);
    std::generate(made.begin(), made.end(), Random(3));
    return made;
  }();
  return words;
}

bool uses(const Access& access, Region region) {
  return std::count(access.space.regions.begin(), access.space.regions.end(), region) != 0;
}

std::string copy_memory(const Access& access, bool in) {
  std::string text;
  const auto copy = [&](const char* record, size_t record_offset, const char* space, size_t at) {
    const std::string there = format("[{}+{}]", record, record_offset + at);
    const std::string here = format("[%{}_at+{}]", space, at);
    text += in ? format("ld.global.b64 %word, {}; st.{}.b64 {}, %word;\n", there, space, here)
               : format("ld.{}.b64 %word, {}; st.global.b64 {}, %word;\n", space, here, there);
  };
  for (size_t at = 0; at < kRegionBytes && uses(access, Region::kShared); at += 256) {
    copy("%column", offsetof(Record, shared), "shared", at);
  }
  for (size_t at = 0; at < kLocalBytes && uses(access, Region::kLocal); at += 8) {
    copy("%row", offsetof(Record, local), "local", at);
  }
  return text;
}

// The last step adds a constant, which lowering may fold. In 32 bits it may undo a wrap.
std::string choose_address(const Access& access, int displacement, int64_t addend) {
  std::string text = format("add.u64 %base, %record, {};\n", offsetof(Record, global));
  if (access.space.qualifier.empty()) text += "cvta.global.u64 %base, %base;\n";
  for (const Region region : access.space.regions) {
    if (region == Region::kGlobal) continue;
    const char* const name = region == Region::kShared  ? "shared"
                             : region == Region::kLocal ? "local"
                                                        : "const";
    text += format("mov.u64 %word, {}_bytes;\n", name);
    if (access.space.qualifier.empty()) text += format("cvta.{}.u64 %word, %word;\n", name);
    text += access.space.regions.size() == 1
                ? "mov.u64 %base, %word;\n"
                : format("setp.eq.u64 %p, %region, {}; selp.u64 %base, %word, %base, %p;\n",
                         static_cast<int>(region));
  }
  const int bits = access.space.address_bits;
  return text +
         format("add.u64 %base, %base, %offset; sub.s64 %base, %base, {};\n",
                displacement + addend) +
         narrow("%near", bits, "%base") + format("add.s{} %at, %near, {};\n", bits, addend);
}

std::string make_module(const Access& access, Random& random) {
  constexpr std::array<int64_t, 5> kAddends{0, 64, -64, 0x7FFFFF00, -0x7FFFFF00};
  const int64_t addend = kAddends[random() % kAddends.size()];
  const int displacement = (static_cast<int>(random() % 3) - 1) * static_cast<int>(kMargin);
  const int bits = access.type.register_bits();
  std::string constants;
  if (uses(access, Region::kConstant)) {
    for (size_t i = 0; i < kRegionBytes / 8; ++i)
      constants += (i == 0 ? "" : ",") + hex(noise()[i]);
    constants = format(".const .align 16 .b64 const_bytes[] = {{{}}};\n", constants);
  }
  std::string load_registers;
  std::string store_registers;
  for (int i = 0; i < 4; ++i) {
    const std::string name = format("%v{}", i);
    load_registers +=
        format("ld.global.b64 %word, [%row+{}];\n", 24 + 8 * i) + narrow(name, bits, "%word");
    store_registers +=
        widen("%word", name, bits) + format("st.global.b64 [%row+{}], %word;\n", 24 + 8 * i);
  }
  const std::string code = replace_all(access.code, "[%at]", format("[%at+{}]", displacement));
  return format(
      R"({header}{constants}.entry test(.param .u64 buffer) {{
      .shared .align 16 .b8 shared_bytes[{region_bytes}];
      .local .align 16 .b8 local_bytes[{local_bytes}];
      .reg .pred %p, %active;
      .reg .b32 %block, %lane;
      .reg .b64 %record, %row, %column, %shared_at, %local_at, %word, %region, %offset, %base;
      .reg .b{address_bits} %near, %at;
      .reg .b{bits} %v<4>;
      {scratch}
      mov.u32 %block, %ctaid.x;
      mov.u32 %lane, %tid.x;
      ld.param.u64 %record, [buffer];
      mad.wide.u32 %record, %block, {record_bytes}, %record;
      mad.wide.u32 %row, %lane, 64, %record;
      mad.wide.u32 %column, %lane, 8, %record;
      mov.u64 %shared_at, shared_bytes;
      mad.wide.u32 %shared_at, %lane, 8, %shared_at;
      mov.u64 %local_at, local_bytes;
      ld.global.v2.b64 {{%word, %region}}, [%row];
      ld.global.b64 %offset, [%row+16];
      setp.ne.b64 %active, %word, 0;
      {load_registers}{copy_in}{address}
      bar.sync 0;
      rem.u32 %block, %block, 3;
      setp.eq.u32 %p, %block, 2;
      @%p bra guarded;
      @!%active bra done;
      {code};
      bra done;
      guarded: {guarded_code};
      done: bar.sync 0;
      {store_registers}{copy_out}
      ret;
      }})",
      fmt::arg("header", kModuleHeader), fmt::arg("constants", constants),
      fmt::arg("region_bytes", kRegionBytes), fmt::arg("local_bytes", kLocalBytes),
      fmt::arg("address_bits", access.space.address_bits), fmt::arg("bits", bits),
      fmt::arg("scratch", code.find("%t128") == std::string::npos ? "" : declare("%t128", 128)),
      fmt::arg("record_bytes", sizeof(Record)), fmt::arg("load_registers", load_registers),
      fmt::arg("copy_in", copy_memory(access, true)),
      fmt::arg("address", choose_address(access, displacement, addend)), fmt::arg("code", code),
      fmt::arg("guarded_code", guarded(code)), fmt::arg("store_registers", store_registers),
      fmt::arg("copy_out", copy_memory(access, false)));
}

LaneAccess view(Record& record, size_t index, std::vector<uint64_t>& constants) {
  Record::Lane& lane = record.lanes[index];
  uint8_t* const bases[] = {record.global, record.shared, record.local[index],
                            reinterpret_cast<uint8_t*>(constants.data())};
  return {static_cast<Region>(lane.region), bases[lane.region] + lane.offset, lane.registers};
}

// A third of the blocks are whole warps, a third diverge, and a third use a guard.
void place_lanes(Record& record, size_t block, const Access& access, Random& random) {
  const size_t bytes = access.type.width() / 8 * access.elements;
  const size_t pattern = access.uniform_only ? kUniformPattern : block / 3 % kPatterns;
  const uint32_t mask = block % 3 == 0 ? ~0U : lane_mask(random(), random);
  const bool stray = random() % 2 == 0 && !access.uniform_only;
  for (size_t index = 0; index < 32; ++index) {
    Record::Lane& lane = record.lanes[index];
    const Region region = access.space.regions[random() % access.space.regions.size()];
    const size_t offset = element_for(pattern, index, random) * bytes;
    lane.active = mask >> index & 1;
    lane.region = static_cast<uint64_t>(region);
    lane.offset = kMargin + (region == Region::kLocal ? offset % (kLocalBytes - kMargin) : offset);
    // The address of a lane that takes no part may be anything.
    if (lane.active == 0 && stray) lane.offset = 0x7654321;
  }
}

void choose_operands(const LaneAccess& lane, const Type& type, const Inputs& inputs,
                     Random& random) {
  lane.store(type, inputs.a);
  const Wide operand = random() % 8 == 0 ? inputs.a : inputs.b;
  std::memcpy(&lane.registers[1], &operand, type.width() / 8);
}

// Registers are loaded from words with noise above their bits, and stored back without it.
void forget_noise(std::vector<Record>& records, int bits) {
  const auto mask = static_cast<uint64_t>(low_bits(-1, bits));
  for (Record& record : records) {
    for (Record::Lane& lane : record.lanes) {
      for (uint64_t& value : lane.registers) value &= mask;
    }
  }
}

}  // namespace

Wide LaneAccess::load(const Type& type, int element) const {
  uint64_t raw = 0;
  std::memcpy(&raw, memory + element * type.width() / 8, type.width() / 8);
  return type.read(raw);
}

void LaneAccess::store(const Type& type, Wide value, int element) const {
  std::memcpy(memory + element * type.width() / 8, &value, type.width() / 8);
}

void check_access(Checker& check, const Access& access,
                  const std::function<void(const LaneAccess&)>& oracle) {
  if (check.only_surveys(access.code)) return;
  Random random = seeded_by(access.code);
  const uint32_t blocks = 3 * kPatterns * (access.computes ? 3 : 1);
  std::vector<uint64_t> constants(noise().begin(), noise().begin() + kRegionBytes / 8);
  std::vector<Record> records(blocks);
  std::memcpy(records.data(), noise().data(), blocks * sizeof(Record));
  const std::vector<Inputs> cases =
      access.computes ? make_cases({access.type, access.type}, 256, 256) : std::vector<Inputs>{};
  const auto for_active_lanes = [&](const std::function<void(const LaneAccess&)>& action) {
    for (Record& record : records) {
      for (size_t index = 0; index < 32; ++index) {
        if (record.lanes[index].active != 0) action(view(record, index, constants));
      }
    }
  };
  for (size_t block = 0; block < blocks; ++block)
    place_lanes(records[block], block, access, random);
  if (access.computes) {
    size_t next = 0;
    for_active_lanes([&](const LaneAccess& lane) {
      choose_operands(lane, access.type, cases[next++ % cases.size()], random);
    });
  }

  std::vector<uint64_t> buffer(blocks * kRecordWords);
  std::memcpy(buffer.data(), records.data(), blocks * sizeof(Record));
  if (!check.run({access.code, make_module(access, random), blocks, 32, {}, true}, buffer)) return;

  forget_noise(records, access.type.register_bits());
  for_active_lanes(oracle);
  if (std::memcmp(buffer.data(), records.data(), blocks * sizeof(Record)) == 0) return;
  std::vector<uint64_t> expected(buffer.size());
  std::memcpy(expected.data(), records.data(), blocks * sizeof(Record));
  const auto [got, wanted] = std::mismatch(buffer.begin(), buffer.end(), expected.begin());
  const size_t word = got - buffer.begin();
  Checker::fail(format("{} into region {}: byte {} of block {}'s record holds {}, not {}",
                       access.code, static_cast<int>(access.space.regions.back()),
                       word % kRecordWords * 8, word / kRecordWords, hex(*got), hex(*wanted)));
}

}  // namespace heddle::test
