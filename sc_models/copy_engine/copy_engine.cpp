#include "sc_models/copy_engine/copy_engine.h"

#include <algorithm>
#include <vector>

#include "tlm_adapters/clock.h"

namespace heddle {
namespace {

constexpr uint64_t kBufferBytes = 64 << 10;
constexpr unsigned kBuffersBetweenWaits = 64;

}  // namespace

CopyEngine::CopyEngine(const sc_core::sc_module_name& name, Machine& machine)
    : sc_module(name),
      memory("memory", machine, MemoryClient::kGated),
      machine_(machine),
      config_(machine.config) {
  commands.on_transport = [this](CopyPayload& copy, sc_core::sc_time& /*delay*/) {
    try {
      execute(copy);
    } catch (Fault& fault) {
      copy.fault = std::move(fault);
    }
  };
}

uint64_t CopyEngine::bandwidth_for(CopyPayload& copy) {
  const auto is_system = [this](uint64_t address) {
    MemoryPayload payload;
    return memory.send(payload, MemoryPayload::Operation::kTranslate, address) &&
           (payload.get_address() & kSystemAddress) != 0;
  };
  const bool to_system = copy.to_system = is_system(copy.destination);
  const bool from_system = copy.from_system = !copy.pattern && is_system(copy.source);
  if (to_system != from_system || (to_system && copy.pattern)) return config_.sysmem.bandwidth;
  // Each byte crosses the same bus twice, unless it is only written.
  const uint64_t bandwidth = to_system ? config_.sysmem.bandwidth : config_.memory.bandwidth;
  return copy.pattern ? bandwidth : (bandwidth + 1) / 2;
}

void CopyEngine::execute(CopyPayload& copy) {
  if (copy.row_bytes == 0 || copy.rows == 0 || copy.cancelled) return;
  memory.forget_refusals();
  const Clock byte_clock(bandwidth_for(copy));
  uint64_t unpaid_bytes = 0;
  const auto pay = [&] {
    wait(std::max(byte_clock.time_of(unpaid_bytes), memory.take_delay()));
    unpaid_bytes = 0;
  };
  unsigned buffers = 0;
  const auto moved = [&](size_t bytes) {
    machine_.counters[Counter::kCopiedBytes] += bytes;
    // At cycle level the transactions have taken their time.
    if (!machine_.gate.is_timed()) unpaid_bytes += bytes;
    if (++buffers % kBuffersBetweenWaits == 0) pay();
    return !copy.cancelled;
  };
  const bool is_tiled = copy.destination_tiles.tiling != 0 || copy.source_tiles.tiling != 0;
  is_tiled ? copy_tiles(copy, moved) : copy_rows(copy, moved);
  if (!copy.cancelled) pay();
}

void CopyEngine::copy_rows(const CopyPayload& copy, const std::function<bool(size_t)>& moved) {
  std::vector<uint8_t> buffer(std::min(copy.row_bytes, kBufferBytes));
  if (copy.pattern) {
    for (size_t i = 0; i < buffer.size(); ++i) buffer[i] = *copy.pattern >> 8 * (i % 4);
  }
  for (uint64_t row = 0; row < copy.rows; ++row) {
    for (uint64_t at = 0; at < copy.row_bytes; at += buffer.size()) {
      const std::span piece(buffer.data(), std::min<uint64_t>(buffer.size(), copy.row_bytes - at));
      if (!copy.pattern)
        memory.read(copy.source + row * copy.source_pitch + at, piece, "a copy's source");
      memory.write(copy.destination + row * copy.destination_pitch + at, piece,
                   copy.pattern ? "a fill's destination" : "a copy's destination");
      if (!moved(piece.size())) return;
    }
  }
}

}  // namespace heddle
