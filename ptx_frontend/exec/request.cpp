#include "ptx_frontend/exec/request.h"

#include <fmt/core.h>

#include <cstring>

#include "ptx_frontend/exec/region.h"
#include "ptx_frontend/exec/touches.h"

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
    space = space_of_generic(address);
    if (space != Space::kGlobal) address %= kWindowBytes;
  }
  if ((address & (access.bytes - 1)) != 0) {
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

// Serves the lanes in shared memory and drops them, and makes the others' addresses virtual.
// Returns those in local memory.
LaneMask route(MemoryRequest& request, const Context& context) {
  LaneMask local = 0;
  for_each_lane(request.lanes, [&](unsigned lane) {
    uint64_t& address = request.addresses[lane];
    const Space space = resolve(request.access, context, lane, address);
    if (space == Space::kShared) {
      serve_shared(request.access, context.shared + address, request.data[lane]);
      request.lanes &= ~(1U << lane);
    } else if (space == Space::kLocal) {
      address = context.local_memory + local_offset(address, lane);
      local |= 1U << lane;
    } else if (space != Space::kGlobal) {
      address +=
          space == Space::kConst ? context.launch->data_address : context.launch->parameter_address;
    }
  });
  if (request.access.space == Space::kGeneric) request.access.space = Space::kGlobal;
  return local;
}

// A lane's words are not adjacent in local memory, so each makes a request of its own.
void send_local(MemoryRequest& request, LaneMask lanes, Context& context) {
  MemoryRequest part{request.access, lanes};
  part.access.space = Space::kLocal;
  part.access.bytes = std::min<uint8_t>(request.access.bytes, 4);
  for (unsigned at = 0; at < request.access.bytes; at += 4) {
    for_each_lane(lanes, [&](unsigned lane) {
      part.addresses[lane] = request.addresses[lane] + at * kLanes;
      std::memcpy(part.data[lane].data(), &request.data[lane][at], part.access.bytes);
    });
    context.ports.data->perform(part);
    for_each_lane(lanes, [&](unsigned lane) {
      std::memcpy(&request.data[lane][at], part.data[lane].data(), part.access.bytes);
    });
  }
}

void complete(MemoryRequest& request, Context& context) {
  const LaneMask local = route(request, context);
  if (local != 0) send_local(request, local, context);
  request.lanes &= ~local;
  if (request.lanes == 0) return;
  const Space space = request.access.space;
  (space == Space::kConst || space == Space::kParam ? context.ports.constant : context.ports.data)
      ->perform(request);
}

template <class Cell>
void read_operands(const Op& op, const Context& context, MemoryRequest& request) {
  const auto copy_in = [&](size_t operand, size_t at) {
    const Cell* const row = context.row<Cell>(op.operands[operand]);
    for_each_lane(request.lanes, [&](unsigned lane) {
      // Bytes above a narrow element are overwritten by the next, or never used.
      std::memcpy(&request.data[lane][at], &row[lane], sizeof(Cell));
    });
  };
  if (op.access.kind == AccessKind::kAtomic) {
    const size_t count = op.access.elements;
    for (size_t i = 0; i < count; ++i) {
      copy_in(1 + count + i, i * sizeof(Cell));
      copy_in(1 + 2 * count + i, kReplacementOffset + i * sizeof(Cell));
    }
  } else {
    for (size_t i = 0; i < op.access.elements; ++i) copy_in(1 + i, i * bytes_of(op.access.type));
  }
}

template <class T>
void write_elements(const Op& op, const Context& context, const MemoryRequest& request,
                    LaneMask lanes) {
  for (size_t i = 0; i < op.access.elements; ++i) {
    auto* const row = context.row<CellOf<T>>(op.operands[i]);
    for_each_lane(lanes, [&](unsigned lane) {
      T value;
      std::memcpy(&value, &request.data[lane][i * sizeof(T)], sizeof(T));
      row[lane] = to_cell(value);
    });
  }
}

}  // namespace

LaneFault access_fault(FaultKind kind, const Access& access, unsigned lane, uint64_t address,
                       std::string_view problem) {
  constexpr std::array<std::string_view, 3> kNames = {"load", "store", "atomic"};
  return {kind, lane, address,
          fmt::format("the {}-byte {} {} at {:#x} {}", access.bytes, name_of(access.space),
                      kNames[static_cast<size_t>(access.kind)], address, problem)};
}

void write_results(const Op& op, const Context& context, const MemoryRequest& request,
                   LaneMask lanes) {
  const Type type = op.access.type;
  if (op.access.kind == AccessKind::kStore) return;
  const uint32_t bytes = register_bytes(op.access);
  if (bytes == 4) return write_elements<uint32_t>(op, context, request, lanes);
  if (bytes == 8) return write_elements<uint64_t>(op, context, request, lanes);
  if (type == Type::kS8) return write_elements<int8_t>(op, context, request, lanes);
  if (type == Type::kS16) return write_elements<int16_t>(op, context, request, lanes);
  if (bytes == 1) return write_elements<uint8_t>(op, context, request, lanes);
  write_elements<uint16_t>(op, context, request, lanes);
}

void access_by_request(const Op& op, Context& context, LaneMask lanes) {
  MemoryRequest immediate;
  MemoryRequest& request = context.deferred != nullptr ? context.deferred->request : immediate;
  request.access = op.access;
  request.lanes = lanes;
  const Slot base = address_operand(op);
  for_each_lane(lanes, [&](unsigned lane) {
    request.addresses[lane] = lane_address(op, context, base, lane);
  });
  if (op.access.kind != AccessKind::kLoad) {
    register_bytes(op.access) == 8 ? read_operands<uint64_t>(op, context, request)
                                   : read_operands<uint32_t>(op, context, request);
  }
  if (context.deferred != nullptr) {
    context.deferred->local = route(request, context);
    lanes &= ~request.lanes;
  } else {
    complete(request, context);
  }
  write_results(op, context, request, lanes);
}

uint32_t checked_shared_offset(const Access& access, const Context& context, unsigned lane,
                               uint64_t address) {
  if (access.space == Space::kGeneric && address - kSharedWindow >= kWindowBytes) {
    throw access_fault(FaultKind::kInvalidAddressSpace, access, lane, address,
                       "is not allowed: this instruction needs shared memory");
  }
  resolve(access, context, lane, address);
  return static_cast<uint32_t>(address);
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
