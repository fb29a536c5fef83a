#include "ptx_frontend/exec/request.h"

#include <fmt/core.h>

#include <cstring>

#include "ptx_frontend/exec/region.h"

namespace heddle::ptx {
namespace {

uint64_t size_of(Space space, const Context& context) {
  if (space == Space::kShared) return context.shared_bytes;
  if (space == Space::kLocal) return context.launch->stack_bytes;
  if (space == Space::kConst) return context.constant_bytes;
  return align_up(context.launch->parameters.size(), kMaxAccessBytes);
}

// Turns a generic address into one of a space, and checks it.
Space resolve(Access access, const Context& context, unsigned lane, uint64_t& address) {
  Space& space = access.space;
  if (space == Space::kGeneric) {
    space = address - kSharedWindow < kWindowBytes  ? Space::kShared
            : address - kLocalWindow < kWindowBytes ? Space::kLocal
                                                    : Space::kGlobal;
    if (space != Space::kGlobal) address %= kWindowBytes;
  }
  if (address % access.bytes != 0) {
    throw access_fault(FaultKind::kMisalignedAddress, access, lane, address, "is misaligned");
  }
  if (space != Space::kGlobal && address >= size_of(space, context)) {
    throw access_fault(FaultKind::kIllegalAddress, access, lane, address,
                       fmt::format("is outside that space's {} bytes", size_of(space, context)));
  }
  if (space == Space::kLocal && access.kind == AccessKind::kAtomic) {
    throw access_fault(FaultKind::kInvalidAddressSpace, access, lane, address,
                       "is not allowed: atomics need global or shared memory");
  }
  return space;
}

void serve_shared(Access access, uint8_t* memory, LaneData& data) {
  access.space = Space::kShared;
  if (access.kind == AccessKind::kAtomic) {
    apply_atomic(access, memory, data);
  } else if (access.kind == AccessKind::kLoad) {
    std::memcpy(data.data(), memory, access.bytes);
  } else {
    std::memcpy(memory, data.data(), access.bytes);
  }
}

// A lane's words are not adjacent in local memory, so each makes a request of its own.
void send_local(MemoryRequest& request, LaneMask lanes, Context& context) {
  MemoryRequest part{request.access, lanes};
  part.access.space = Space::kLocal;
  part.access.bytes = std::min<uint8_t>(request.access.bytes, 4);
  for (unsigned at = 0; at < request.access.bytes; at += 4) {
    for_each_lane(lanes, [&](unsigned lane) {
      part.addresses[lane] =
          context.local_memory + local_offset(request.addresses[lane] + at, lane);
      std::memcpy(part.data[lane].data(), &request.data[lane][at], part.access.bytes);
    });
    context.ports.data->perform(part);
    for_each_lane(lanes, [&](unsigned lane) {
      std::memcpy(&request.data[lane][at], part.data[lane].data(), part.access.bytes);
    });
  }
}

void* cell_at(const Context& context, Slot slot, Type type, unsigned lane) {
  return context.row<uint8_t>(slot) + lane * (bytes_of(type) > 4 ? 8 : 4);
}

void write_result(const Context& context, Slot slot, Type type, unsigned lane, const void* bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes, bytes_of(type));
  if (type == Type::kS8) value = to_cell(static_cast<int8_t>(value));
  if (type == Type::kS16) value = to_cell(static_cast<int16_t>(value));
  std::memcpy(cell_at(context, slot, type, lane), &value, std::max(bytes_of(type), 4U));
}

}  // namespace

LaneFault access_fault(FaultKind kind, const Access& access, unsigned lane, uint64_t address,
                       std::string_view problem) {
  constexpr std::array<std::string_view, 3> kNames = {"load", "store", "atomic"};
  return {kind, lane, address,
          fmt::format("the {}-byte {} {} at {:#x} {}", access.bytes, name_of(access.space),
                      kNames[static_cast<size_t>(access.kind)], address, problem)};
}

void complete(MemoryRequest& request, Context& context) {
  const Space declared = request.access.space;
  const bool in_bank = declared == Space::kConst || declared == Space::kParam;
  LaneMask local = 0;
  LaneMask outside = 0;
  for_each_lane(request.lanes, [&](unsigned lane) {
    uint64_t& address = request.addresses[lane];
    const Space space = resolve(request.access, context, lane, address);
    if (space == Space::kShared) {
      serve_shared(request.access, context.shared + address, request.data[lane]);
      return;
    }
    (space == Space::kLocal ? local : outside) |= 1U << lane;
    if (space == Space::kConst) address += context.launch->data_address;
    if (space == Space::kParam) address += context.launch->parameter_address;
  });
  if (local != 0) send_local(request, local, context);
  if (outside == 0) return;
  request.lanes = outside;
  if (!in_bank) request.access.space = Space::kGlobal;
  (in_bank ? context.ports.constant : context.ports.data)->perform(request);
}

void access_by_request(const Op& op, Context& context, LaneMask lanes) {
  const Access& access = op.access;
  const uint32_t element_bytes = bytes_of(access.type);
  MemoryRequest request{access, lanes};
  for_each_lane(lanes, [&](unsigned lane) {
    request.addresses[lane] = lane_address(op, context, address_operand(op), lane);
    const auto copy_in = [&](size_t operand, size_t at) {
      std::memcpy(&request.data[lane][at],
                  cell_at(context, op.operands[operand], access.type, lane), element_bytes);
    };
    if (access.kind == AccessKind::kStore) {
      for (size_t i = 0; i < access.elements; ++i) copy_in(1 + i, i * element_bytes);
    } else if (access.kind == AccessKind::kAtomic) {
      copy_in(2, 0);
      copy_in(3, kMaxAccessBytes / 2);
    }
  });
  complete(request, context);
  if (access.kind == AccessKind::kStore) return;
  for_each_lane(lanes, [&](unsigned lane) {
    for (size_t i = 0; i < access.elements; ++i) {
      write_result(context, op.operands[i], access.type, lane,
                   &request.data[lane][i * element_bytes]);
    }
  });
}

uint64_t read_generic(Context& context, unsigned lane, uint64_t address, uint8_t bytes) {
  uint64_t value = 0;
  const Region region = find_region(context, Space::kGeneric, address, false);
  if (region.covers(address) && !region.interleaved && address % bytes == 0) {
    std::memcpy(&value, region.at(address, lane), bytes);
    return value;
  }
  MemoryRequest request{{.type = type_with(TypeClass::kBits, bytes), .bytes = bytes}, 1U << lane};
  request.addresses[lane] = address;
  complete(request, context);
  std::memcpy(&value, request.data[lane].data(), bytes);
  return value;
}

}  // namespace heddle::ptx
