#include "collective_check.h"

namespace heddle::test {
namespace {

constexpr size_t kLaneWords = sizeof(Lane) / 8;
constexpr uint32_t kWarps = 192;
// Shuffles and votes without .sync exist only for older targets.
constexpr std::string_view kOldHeader = ".version 6.0\n.target sm_60\n.address_size 64\n";

std::string make_module(const std::string& code, Absence absence) {
  const bool is_old = (code.starts_with("shfl") || code.starts_with("vote")) &&
                      code.find(".sync") == std::string::npos;
  const std::string run = absence == Absence::kGuard    ? guarded(code)
                          : absence == Absence::kBranch ? "@!%active bra skip;\n" + code
                                                        : "@!%active exit;\n" + code;
  return format(R"({}.entry test(.param .u64 buffer) {{
      .reg .pred %active, %p, %q;
      .reg .b32 %thread, %block, %size, %members, %a, %b, %c, %d, %flag;
      .reg .b64 %row, %a64;
      mov.u32 %thread, %tid.x;
      mov.u32 %block, %ctaid.x;
      mov.u32 %size, %ntid.x;
      mad.lo.u32 %thread, %block, %size, %thread;
      ld.param.u64 %row, [buffer];
      mad.wide.u32 %row, %thread, 48, %row;
      ld.global.b32 %members, [%row];
      ld.global.b64 %a64, [%row+8];
      ld.global.b32 %b, [%row+16];
      ld.global.b32 %c, [%row+24];
      ld.global.b32 %d, [%row+32];
      ld.global.b32 %flag, [%row+40];
      setp.ne.b32 %p, %flag, 0;
      cvt.u32.u64 %a, %a64;
      and.b32 %flag, %a, 1;
      setp.ne.b32 %q, %flag, 0;
      setp.ne.b32 %active, %members, 0;
      {};
      skip: selp.b32 %flag, 1, 0, %p;
      st.global.b32 [%row+32], %d;
      st.global.b32 [%row+40], %flag;
      ret; }})",
                is_old ? kOldHeader : kModuleHeader, run);
}

// Groups are the whole warp, tiles of it or a random split, and some lanes may be absent. Values
// are all equal, all but one equal, few, or anything.
void fill_warp(Lane* warp, size_t number, Random& random) {
  const uint32_t present = number % 2 == 0 ? ~0U : lane_mask(number / 2, random);
  const int tile = random() % 2 == 0 ? 32 : 1 << random() % 5;
  const auto split = static_cast<uint32_t>(random() % 4 == 0 ? random() : 0);
  const uint64_t variety = random() % 4;
  const uint64_t common = random_value(kB64, random);
  const uint64_t odd_lane = random() % 32;
  const bool same_controls = random() % 2 == 0;
  for (uint64_t index = 0; index < 32; ++index) {
    const uint64_t in_tile = ((uint64_t{1} << tile) - 1) << index / tile * tile;
    const uint64_t group = in_tile & present & ((split >> index & 1) != 0 ? split : ~split);
    const uint64_t flip = uint64_t{1} << random() % 3 * 31;
    const std::array<uint64_t, 4> values{common, index == odd_lane ? common ^ flip : common,
                                         common ^ flip, random_value(kB64, random)};
    const uint64_t segment = (32 - tile) << 8 | random() % 2 * 31;
    warp[index] = {(present >> index & 1) != 0 ? group : 0,      values[variety], random() % 40,
                   random() % 4 == 0 ? random() >> 32 : segment, random() >> 32,  random() % 2};
    if (!same_controls) continue;
    warp[index].b = warp[0].b;
    warp[index].c = warp[0].c;
  }
}

}  // namespace

bool run_and_compare(Checker& check, const std::string& code, Absence absence, uint32_t threads,
                     const std::vector<Lane>& lanes, const std::vector<Lane>& expected) {
  std::vector<uint64_t> buffer;
  for (const Lane& l : lanes) buffer.insert(buffer.end(), {l.members, l.a, l.b, l.c, l.d, l.p});
  const auto blocks = static_cast<uint32_t>(lanes.size() / threads);
  if (!check.run({code, make_module(code, absence), blocks, threads}, buffer)) return false;
  for (size_t i = 0; i < lanes.size(); ++i) {
    const uint64_t d = buffer[i * kLaneWords + 4];
    const uint64_t p = buffer[i * kLaneWords + 5];
    if (d == expected[i].d && p == expected[i].p) continue;
    Checker::fail(format(
        "{}: thread {} (absence {}, members {:#x}, b {:#x}, c {:#x}) gets {:#x}|{}, not {:#x}|{}",
        code, i, static_cast<int>(absence), lanes[i].members, lanes[i].b, lanes[i].c, d, p,
        expected[i].d, expected[i].p));
    return false;
  }
  return true;
}

void check_collective(Checker& check, const Collective& collective) {
  if (check.only_surveys(collective.code)) return;
  Random random = seeded_by(collective.code);
  std::vector<Lane> lanes(kWarps * 32);
  for (size_t warp = 0; warp < kWarps; ++warp) fill_warp(&lanes[warp * 32], warp, random);
  for (size_t i = 0; i < lanes.size(); ++i) {
    if (collective.whole_warps) lanes[i].members = ~0U;
    if (lanes[i].members != 0) collective.make_defined(static_cast<int>(i % 32), lanes[i]);
  }
  std::vector<Lane> expected = lanes;
  for (size_t i = 0; i < lanes.size(); ++i) {
    if (lanes[i].members != 0)
      collective.oracle(&lanes[i / 32 * 32], static_cast<int>(i % 32), expected[i]);
  }
  for (const Absence absence : {Absence::kGuard, Absence::kBranch, Absence::kExit}) {
    if (!run_and_compare(check, collective.code, absence, 64, lanes, expected)) return;
  }
  // A mask may also name threads that have exited.
  for (size_t first = 0; first < lanes.size(); first += 32) {
    uint64_t exited = 0;
    for (size_t i = 0; i < 32; ++i) exited |= lanes[first + i].members == 0 ? 1U << i : 0;
    for (size_t i = first; i < first + 32; ++i)
      lanes[i].members |= lanes[i].members != 0 ? exited : 0;
  }
  run_and_compare(check, collective.code, Absence::kExit, 64, lanes, expected);
}

}  // namespace heddle::test
