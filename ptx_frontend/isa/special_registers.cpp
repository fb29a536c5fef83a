#include "ptx_frontend/isa/special_registers.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {
namespace {

struct Fixed {
  std::string_view name;
  Special first;
  bool is_vector = false;
};

constexpr Fixed kFixed[] = {
    {"%tid", Special::kThreadX, true},
    {"%ntid", Special::kBlockSizeX, true},
    {"%ctaid", Special::kBlockX, true},
    {"%nctaid", Special::kGridSizeX, true},
    {"%laneid", Special::kLane},
    {"%warpid", Special::kWarpId},
    {"%nwarpid", Special::kWarpCount},
    {"%smid", Special::kSmId},
    {"%nsmid", Special::kSmCount},
    {"%gridid", Special::kGridId},
    {"%lanemask_eq", Special::kLaneEqual},
    {"%lanemask_le", Special::kLanesUpTo},
    {"%lanemask_lt", Special::kLanesBelow},
    {"%lanemask_ge", Special::kLanesFrom},
    {"%lanemask_gt", Special::kLanesAbove},
    {"%total_smem_size", Special::kTotalShared},
    {"%aggr_smem_size", Special::kTotalShared},
    {"%dynamic_smem_size", Special::kDynamicShared},
};

struct Timer {
  std::string_view name;
  bool in_nanoseconds;
  uint8_t shift;
  uint32_t bytes;
};

constexpr Timer kTimers[] = {
    {"%clock", false, 0, 4},      {"%clock_hi", false, 32, 4},     {"%clock64", false, 0, 8},
    {"%globaltimer", true, 0, 8}, {"%globaltimer_lo", true, 0, 4}, {"%globaltimer_hi", true, 32, 4},
};

struct ReservedOffset {
  std::string_view name;
  uint32_t offset;
};

// The reserved region comes first in shared memory, so its size is its end.
constexpr ReservedOffset kReservedOffsets[] = {
    {"%reserved_smem_offset_begin", 0},
    {"%reserved_smem_offset_0", 0},
    {"%reserved_smem_offset_1", 64},
    {"%reserved_smem_offset_end", Symbols::kReservedSharedBytes},
    {"%reserved_smem_offset_cap", Symbols::kReservedSharedBytes}};

// The beginnings of names that the manual defines and Heddle lacks.
constexpr std::string_view kLacking[] = {"%cluster", "%ncluster", "%is_explicit_cluster"};

// The size of a register that always reads 0, or else 0. No performance monitor is set to count
// anything, and no graph is launched from the device.
uint32_t bytes_of_zero_register(std::string_view name) {
  if (name == "%current_graph_exec") return 8;
  if (!name.starts_with("%pm") || name.size() < 4 || name[3] < '0' || name[3] > '7') return 0;
  return name.size() == 4 ? 4 : name.substr(4) == "_64" ? 8 : 0;
}

template <class Entry, size_t kCount>
const Entry* find(const Entry (&entries)[kCount], std::string_view name) {
  const auto* found = std::find_if(entries, entries + kCount,
                                   [name](const Entry& entry) { return entry.name == name; });
  return found == entries + kCount ? nullptr : found;
}

std::optional<unsigned> environment_number(std::string_view name) {
  constexpr std::string_view kPrefix = "%envreg";
  unsigned number = 0;
  if (!name.starts_with(kPrefix)) return std::nullopt;
  const auto [end, error] = std::from_chars(name.begin() + kPrefix.size(), name.end(), number);
  if (error != std::errc() || end != name.end() || number >= 32) return std::nullopt;
  return number;
}

template <class Cell, bool kInNanoseconds>
void read_timer(const Op& op, Context& context, LaneMask lanes) {
  uint64_t time = context.cycle;
  if (kInNanoseconds) {
    time = __uint128_t{time} * 1'000'000'000 / context.launch->clock_hertz +
           context.launch->timer_offset_ns;
  }
  auto* const row = context.row<Cell>(op.operands[0]);
  for_each_lane(lanes, [&](unsigned lane) { row[lane] = static_cast<Cell>(time >> op.offset); });
}

Value read(Decoder& decoder, const Timer& timer, Storage storage) {
  constexpr Handler kHandlers[2][2] = {{&read_timer<uint32_t, false>, &read_timer<uint32_t, true>},
                                       {&read_timer<uint64_t, false>, &read_timer<uint64_t, true>}};
  const Value time =
      decoder.step(kHandlers[storage == Storage::kWide][timer.in_nanoseconds], storage, {});
  ir::Instruction& instruction = decoder.last();
  instruction.offset = timer.shift;
  instruction.flow = Flow::kAlone;
  instruction.role = ir::Role::kOpaque;
  return time;
}

Value read(Decoder& decoder, Special first, size_t element, Storage storage) {
  const uint32_t id = static_cast<uint32_t>(first) + element;
  return decoder.constant({Constant::kSpecial, storage, id});
}

}  // namespace

bool is_special_register(std::string_view name) {
  return find(kFixed, name) != nullptr || find(kTimers, name) != nullptr ||
         find(kReservedOffsets, name) != nullptr || environment_number(name) ||
         bytes_of_zero_register(name) != 0;
}

std::optional<Value> read_special_register(Decoder& decoder, const ast::Operand& operand,
                                           Type type) {
  const std::string_view name = operand.name;
  for (const std::string_view prefix : kLacking) {
    if (name.starts_with(prefix))
      decoder.builder().refuse(operand.position, fmt::format("'{}'", name));
  }
  if (!is_special_register(name)) return std::nullopt;

  const Fixed* const fixed = find(kFixed, name);
  const Timer* const timer = find(kTimers, name);
  const bool is_vector = fixed != nullptr && fixed->is_vector;
  const uint32_t zero_bytes = bytes_of_zero_register(name);
  const uint32_t bytes = timer != nullptr    ? timer->bytes
                         : name == "%gridid" ? 8
                                             : std::max(zero_bytes, 4U);
  // Old PTX read these with narrower types.
  const bool may_narrow = is_vector || name == "%gridid" || decoder.opcode() == "cvt";
  if ((class_of(type) != TypeClass::kBits && !is_integer(type)) || bytes_of(type) > bytes ||
      (bytes_of(type) < bytes && !may_narrow)) {
    decoder.fail(operand, fmt::format("'{}' is .u{}, but '{}' needs .{} here", name, 8 * bytes,
                                      decoder.spelling(), name_of(type)));
  }
  const size_t element = std::string_view("xyzwrgba").find(operand.component);
  if (operand.component.size() != (is_vector ? 1 : 0) || element >= 8 || operand.offset != 0) {
    decoder.fail(operand, is_vector ? fmt::format("'{}' needs .x, .y or .z", name)
                                    : fmt::format("'{}' takes no element or offset", name));
  }

  const Storage storage = storage_of(type);
  if (zero_bytes != 0) return decoder.immediate(storage, 0);
  if (timer != nullptr) return read(decoder, *timer, storage);
  if (fixed != nullptr) {
    return element % 4 == 3 ? decoder.immediate(storage, 0)
                            : read(decoder, fixed->first, element % 4, storage);
  }
  if (const ReservedOffset* const reserved = find(kReservedOffsets, name)) {
    return decoder.constant(
        {Constant::kVariable, storage, Symbols::kReservedShared, reserved->offset});
  }
  const unsigned number = *environment_number(name);
  return number < 4 ? read(decoder, Special::kEnvironment0, number, storage)
                    : decoder.immediate(storage, 0);
}

}  // namespace heddle::ptx
