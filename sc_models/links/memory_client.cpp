#include "sc_models/links/memory_client.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace heddle {

MemoryClient::MemoryClient(const char* name, const GpuConfig& config)
    : socket(name), config_(config) {
  socket.on_invalidate = [this](uint64_t start, uint64_t end) {
    dmi_.invalidate(start, end);
    if (on_withdrawal) on_withdrawal();
  };
}

void MemoryClient::read(uint64_t address, std::span<uint8_t> bytes, std::string_view what) {
  transfer(tlm::TLM_READ_COMMAND, address, bytes, what);
}

void MemoryClient::write(uint64_t address, std::span<const uint8_t> bytes, std::string_view what) {
  // A payload's pointer is not const, but no target may change the data of a write.
  transfer(tlm::TLM_WRITE_COMMAND, address, {const_cast<uint8_t*>(bytes.data()), bytes.size()},
           what);
}

bool MemoryClient::send(MemoryPayload& payload) {
  sc_core::sc_time delay;
  socket->b_transport(payload, delay);
  annotated_ += delay;
  return payload.is_response_ok();
}

bool MemoryClient::send(MemoryPayload& payload, MemoryPayload::Operation operation,
                        uint64_t address) {
  prepare(payload, tlm::TLM_IGNORE_COMMAND, address, nullptr, 0);
  payload.operation = operation;
  return send(payload);
}

const DmiCache::Entry* MemoryClient::direct(uint64_t address) {
  if (!config_.simulation.dmi) return nullptr;
  return dmi_.find(address, [&](tlm::tlm_dmi& dmi) {
    MemoryPayload payload;
    prepare(payload, tlm::TLM_READ_COMMAND, address, nullptr, 0);
    return socket->get_direct_mem_ptr(payload, dmi);
  });
}

sc_core::sc_time MemoryClient::take_delay() {
  const uint64_t ticks = std::exchange(annotated_, sc_core::SC_ZERO_TIME).value();
  return sc_core::sc_time::from_value(ticks / config_.sysmem.max_outstanding);
}

void MemoryClient::transfer(tlm::tlm_command command, uint64_t address, std::span<uint8_t> bytes,
                            std::string_view what) {
  const bool writes = command == tlm::TLM_WRITE_COMMAND;
  while (!bytes.empty()) {
    size_t count = 0;
    const DmiCache::Entry* const grant = direct(address);
    if (grant != nullptr && (!writes || grant->value.writable)) {
      count = std::min<uint64_t>(bytes.size() - 1, grant->end - address) + 1;
      uint8_t* const host = grant->value.host + (address - grant->start);
      std::memcpy(writes ? host : bytes.data(), writes ? bytes.data() : host, count);
    } else {
      const uint64_t stripe = config_.memory.interleave;
      count = std::min<uint64_t>(bytes.size(), stripe - address % stripe);
      MemoryPayload payload;
      prepare(payload, command, address, bytes.data(), count);
      if (!send(payload)) {
        const bool is_bus_error = payload.failure == MemoryPayload::Failure::kBusError;
        throw Fault{
            is_bus_error ? HEDDLE_FAULT_BUS_ERROR : HEDDLE_FAULT_ILLEGAL_ADDRESS,
            address & ~kSystemAddress,
            fmt::format("{}: {} at {:#x} {}", is_bus_error ? "bus error" : "illegal address", what,
                        address & ~kSystemAddress, describe(payload.failure))};
      }
    }
    address += count;
    bytes = bytes.subspan(count);
  }
}

std::string_view describe(MemoryPayload::Failure failure) {
  if (failure == MemoryPayload::Failure::kUnmapped) return "is not mapped";
  return failure == MemoryPayload::Failure::kReadOnly ? "is read-only" : "got an error response";
}

}  // namespace heddle
