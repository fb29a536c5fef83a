#include "ptx_frontend/exec/region.h"

#include <algorithm>

namespace heddle::ptx {
namespace {

Region local_region(Context& context, uint64_t start) {
  const uint64_t bytes = context.launch->stack_bytes;
  if (bytes == 0) return {};
  const Window& window = context.ports.data->window(context.local_memory, true);
  if (!window.covers(context.local_memory, true) ||
      !window.covers(context.local_memory + bytes * kLanes - 1, true)) {
    return {};
  }
  return {window.host + (context.local_memory - window.start), start, bytes, true};
}

// For a space that is `bytes` of virtual memory from `base`.
Region bank_region(MemoryPort& port, uint64_t base, uint64_t bytes, uint64_t address) {
  if (address >= bytes) return {};
  const Window& window = port.window(base + address, false);
  if (!window.covers(base + address, false)) return {};
  const uint64_t first = std::max(base, window.start);
  const uint64_t end = std::min(base + bytes, window.start + window.bytes);
  return {window.host + (first - window.start), first - base, end - first};
}

}  // namespace

Region find_other_region(Context& context, Space space, uint64_t address, bool write) {
  const Launch& launch = *context.launch;
  switch (space) {
    case Space::kLocal:
      return local_region(context, 0);
    case Space::kConst:
      return bank_region(*context.ports.constant, launch.data_address, context.constant_bytes,
                         address);
    case Space::kParam:
      return bank_region(*context.ports.constant, launch.parameter_address,
                         align_up(launch.parameters.size(), kMaxAccessBytes), address);
    default:
      if (address - kSharedWindow < kWindowBytes) {
        return {context.shared, kSharedWindow, context.shared_bytes};
      }
      if (address - kLocalWindow < kWindowBytes) return local_region(context, kLocalWindow);
      return find_region(context, Space::kGlobal, address, write);
  }
}

}  // namespace heddle::ptx
