// cp.async, and the hints that go with accesses.
#include <algorithm>
#include <cstring>

#include "access_check.h"

namespace heddle::test {
namespace {

// A block copies its tile into shared memory, runs the instruction, and copies the tile back.
struct Record {
  struct Lane {
    uint32_t active, from, to, size;
  } lanes[32];
  uint8_t source[1024];
  uint8_t tile[512];
};

// `rest` is what follows the size: %size, or %nothing if that is 0, and %policy.
void check_copy(Checker& check, const std::string& form, uint32_t bytes, const std::string& rest) {
  const std::string code =
      format("cp.async.{} [%to+16], [%from+-32], {}{}; {}", form, bytes, rest,
             bytes == 8 ? "cp.async.wait_all" : "cp.async.commit_group; cp.async.wait_group 0");
  const std::string module = format(R"({}.entry test(.param .u64 buffer) {{
      .shared .align 16 .b8 tile[512];
      .reg .b32 %lane, %id, %on, %offset, %to, %size, %own; .reg .pred %active, %nothing;
      .reg .b64 %record, %row, %from, %low, %high, %policy;
      mov.u32 %lane, %tid.x; mov.u32 %id, %ctaid.x; ld.param.u64 %record, [buffer];
      mad.wide.u32 %record, %id, {}, %record; mad.wide.u32 %row, %lane, 16, %record;
      ld.global.v4.b32 {{%on, %offset, %to, %size}}, [%row];
      setp.ne.u32 %active, %on, 0; setp.eq.u32 %nothing, %size, 0;
      mov.u32 %own, tile; add.u32 %to, %to, %own; sub.u32 %to, %to, 16;
      mad.lo.u32 %own, %lane, 16, %own; mad.wide.u32 %from, %offset, 1, %record;
      add.u64 %from, %from, 544; createpolicy.fractional.L2::evict_last.b64 %policy;
      ld.global.v2.b64 {{%low, %high}}, [%row+1536]; st.shared.v2.b64 [%own], {{%low, %high}};
      bar.sync 0; {}; bar.sync 0;
      ld.shared.v2.b64 {{%low, %high}}, [%own]; st.global.v2.b64 [%row+1536], {{%low, %high}}; }})",
                                    kModuleHeader, sizeof(Record), guarded(code));
  Random random = seeded_by(code);
  std::vector<Record> records(8);
  std::vector<uint64_t> buffer(records.size() * sizeof(Record) / 8);
  std::generate(buffer.begin(), buffer.end(), random);
  std::memcpy(records.data(), buffer.data(), 8 * buffer.size());
  for (size_t block = 0; block < records.size(); ++block) {
    const uint32_t mask = lane_mask(block, random);
    for (uint32_t lane = 0; lane < 32; ++lane) {
      const auto has = [&rest](const char* name) { return rest.find(name) != std::string::npos; };
      const uint32_t size = has("%size")      ? random() % (bytes + 1)
                            : has("%nothing") ? random() % 2 * bytes
                            : rest == ", 3"   ? 3
                                              : bytes;
      // What is not read may be anywhere.
      const uint32_t from = size == 0 ? 0x7654321 : random() % 64 * bytes;
      records[block].lanes[lane] = {mask >> lane & 1, from, lane * 5 % 32 * bytes, size};
    }
  }
  std::memcpy(buffer.data(), records.data(), 8 * buffer.size());
  if (!check.run({code, module, static_cast<uint32_t>(records.size()), 32, {}, true}, buffer))
    return;
  for (Record& record : records) {
    for (const Record::Lane& lane : record.lanes) {
      for (uint32_t i = 0; i < bytes && lane.active != 0; ++i)
        record.tile[lane.to + i] = i < lane.size ? record.source[lane.from + i] : 0;
    }
  }
  if (std::memcmp(buffer.data(), records.data(), 8 * buffer.size()) != 0)
    Checker::fail(code + " left the wrong bytes");
}

INSTRUCTION_TEST(Copy, EverySizeAndWayToCutItShort) {
  for (const std::string rest : {"", ", 3", ", %size", ", %nothing"}) {
    for (const uint32_t bytes : {4, 8, 16}) check_copy(check, "ca.shared.global", bytes, rest);
    check_copy(check, "cg.shared::cta.global.L2::128B", 16, rest);
    if (rest != ", 3") check_copy(check, "cg.shared.global.L2::cache_hint", 16, rest + ", %policy");
  }
}

INSTRUCTION_TEST(Hint, LeavesALoadAsItIs) {
  for (const std::string hint : {
           "createpolicy.fractional.L2::evict_last.L2::evict_unchanged.b64 %v1, 0.25",
           "createpolicy.range.global.L2::evict_first.b64 %v1, [%at], 256, 512",
           "createpolicy.cvt.L2.b64 %v1, %v2",
           "applypriority.global.L2::evict_normal [%at], 128",
           "discard.global.L2 [%v3], 128",
           "pmevent 7; pmevent.mask 0xFF",
           "griddepcontrol.launch_dependents; griddepcontrol.wait",
           "fence.proxy.alias; membar.proxy.alias",
       }) {
    check_access(check,
                 {hint + "; ld.global.L2::cache_hint.b64 %v0, [%at], %v1; mov.b64 %v1, 0",
                  {".global", {Region::kGlobal}},
                  kB64},
                 [](const LaneAccess& lane) {
                   lane.registers[0] = static_cast<uint64_t>(lane.load(kB64));
                   lane.registers[1] = 0;
                 });
  }
}

}  // namespace
}  // namespace heddle::test
