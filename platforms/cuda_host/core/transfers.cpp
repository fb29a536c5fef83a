#include "platforms/cuda_host/core/transfers.h"

#include <cstring>

#include "platforms/cuda_host/core/failure.h"

namespace heddle::cuda {
namespace {

uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

void copy_on_host(char* destination, const char* source, const heddle_rows& rows) {
  for (uint64_t row = 0; row < rows.rows; ++row) {
    std::memmove(destination + row * rows.destination_pitch, source + row * rows.source_pitch,
                 rows.row_bytes);
  }
}

}  // namespace

// Also refuses rows that run past the end of their allocation.
MemoryKind Transfers::kind_of(const void* pointer, uint64_t pitch, const heddle_rows& rows) const {
  uint64_t span = 0;
  require(pointer && !__builtin_mul_overflow(rows.rows - 1, pitch, &span) &&
          !__builtin_add_overflow(span, rows.row_bytes, &span));
  const Region region = memory_.region_of(pointer);
  if (region.kind == MemoryKind::kPageable) {
    require(address_of(pointer) < HEDDLE_DRIVER_ADDRESS_BEGIN ||
            address_of(pointer) >= HEDDLE_DRIVER_ADDRESS_END);
  } else {
    require(region.holds(pointer, span));
  }
  return region.kind;
}

void Transfers::copy(void* destination, const void* source, const heddle_rows& rows,
                     cudaMemcpyKind kind, Queueing queueing) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  require(rows.row_bytes <= rows.destination_pitch && rows.row_bytes <= rows.source_pitch,
          cudaErrorInvalidPitchValue);
  if (rows.row_bytes == 0 || rows.rows == 0) return;

  const MemoryKind to = kind_of(destination, rows.destination_pitch, rows);
  const MemoryKind from = kind_of(source, rows.source_pitch, rows);
  const bool to_pageable = to == MemoryKind::kPageable;
  const bool from_pageable = from == MemoryKind::kPageable;
  require(!to_pageable || (kind != cudaMemcpyHostToDevice && kind != cudaMemcpyDeviceToDevice));
  require(!from_pageable || (kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyDeviceToDevice));

  const unsigned ring = streams_.ring_for_work(queueing.stream);
  if (to_pageable && from_pageable) {
    streams_.synchronize(queueing.stream);
    copy_on_host(static_cast<char*>(destination), static_cast<const char*>(source), rows);
  } else if (from_pageable) {
    check(heddle_write_rows(device_, ring, address_of(destination), source, &rows));
  } else if (to_pageable) {
    check(heddle_read_rows(device_, ring, destination, address_of(source), &rows));
  } else {
    check(heddle_copy_rows(device_, ring, address_of(destination), address_of(source), &rows));
    const bool host_sees_it = to != MemoryKind::kDevice || from != MemoryKind::kDevice;
    if (queueing.blocking && host_sees_it) streams_.synchronize(queueing.stream);
  }
}

void Transfers::fill(void* destination, int byte, const heddle_rows& rows, Queueing queueing) {
  if (rows.row_bytes == 0 || rows.rows == 0) return;
  require(rows.rows == 1 || rows.row_bytes <= rows.destination_pitch);
  const MemoryKind to = kind_of(destination, rows.destination_pitch, rows);
  require(to != MemoryKind::kPageable);
  const uint32_t pattern = static_cast<uint8_t>(byte) * 0x01010101u;
  check(heddle_fill_rows(device_, streams_.ring_for_work(queueing.stream), address_of(destination),
                         pattern, &rows));
  if (queueing.blocking && to != MemoryKind::kDevice) streams_.synchronize(queueing.stream);
}

}  // namespace heddle::cuda
