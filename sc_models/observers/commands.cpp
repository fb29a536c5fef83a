#include "sc_models/observers/commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "heddle/registers.h"

namespace heddle {
namespace {

// By opcode.
constexpr std::array kNames = {"unknown",     "nop",           "fence",          "wait",
                               "copy",        "fill",          "invalidate_tlb", "load_module",
                               "bind_module", "unload_module", "find_kernel",    "find_variable",
                               "launch"};
static_assert(kNames.size() == HEDDLE_OP_LAUNCH + 1);

template <class Packet>
Packet read(const CommandEvent& command) {
  Packet packet{};
  std::memcpy(&packet, command.packet.data(), std::min(sizeof packet, command.packet.size()));
  return packet;
}

}  // namespace

const char* name_of(const CommandEvent& command) {
  return kNames[command.opcode < kNames.size() ? command.opcode : 0];
}

std::string fields_of(const CommandEvent& command) {
  switch (command.opcode) {
    case HEDDLE_OP_FENCE: {
      const auto fence = read<heddle_fence_packet>(command);
      return fmt::format(" address={:#x} value={}", fence.address, fence.value);
    }
    case HEDDLE_OP_WAIT: {
      const auto wait = read<heddle_wait_packet>(command);
      return fmt::format(" address={:#x} value={}", wait.address, wait.value);
    }
    case HEDDLE_OP_COPY: {
      const auto copy = read<heddle_copy_packet>(command);
      return fmt::format(" destination={:#x} source={:#x} bytes={}", copy.destination, copy.source,
                         copy.row_bytes * copy.rows);
    }
    case HEDDLE_OP_FILL: {
      const auto fill = read<heddle_fill_packet>(command);
      return fmt::format(" destination={:#x} pattern={:#x} bytes={}", fill.destination,
                         fill.pattern, fill.row_bytes * fill.rows);
    }
    case HEDDLE_OP_LAUNCH: {
      const auto launch = read<heddle_launch_packet>(command);
      return fmt::format(" module={} kernel={} grid=({}) block=({})", launch.module, launch.kernel,
                         fmt::join(launch.grid, ","), fmt::join(launch.block, ","));
    }
    default:
      return "";
  }
}

}  // namespace heddle
