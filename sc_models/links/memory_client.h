#pragma once

#include <span>
#include <string_view>

#include "heddle/gpu_config.h"
#include "sc_models/links/control_links.h"
#include "sc_models/links/memory_link.h"
#include "tlm_adapters/dmi_cache.h"

namespace heddle {

// A block's way to memory: through direct pointers where it has them, else by transactions.
class MemoryClient {
 public:
  MemoryInitiator socket;
  // Called after direct pointers have been withdrawn.
  std::function<void()> on_withdrawal;

  MemoryClient(const char* name, const GpuConfig& config);

  // These throw Fault. `what` names the data in its message.
  void read(uint64_t address, std::span<uint8_t> bytes, std::string_view what);
  void write(uint64_t address, std::span<const uint8_t> bytes, std::string_view what);

  template <class T>
  T read(uint64_t address, std::string_view what) {
    T value;
    read(address, {reinterpret_cast<uint8_t*>(&value), sizeof value}, what);
    return value;
  }
  template <class T>
  void write_value(uint64_t address, const T& value, std::string_view what) {
    write(address, {reinterpret_cast<const uint8_t*>(&value), sizeof value}, what);
  }

  // Returns whether it succeeded.
  bool send(MemoryPayload& payload);
  // For an operation that moves no data.
  bool send(MemoryPayload& payload, MemoryPayload::Operation operation, uint64_t address);

  const DmiCache::Entry* direct(uint64_t address);
  void forget_refusals() { dmi_.forget_refusals(); }

  // The time that targets have annotated since the last call, allowing for overlap.
  sc_core::sc_time take_delay();

 private:
  void transfer(tlm::tlm_command command, uint64_t address, std::span<uint8_t> bytes,
                std::string_view what);

  const GpuConfig& config_;
  DmiCache dmi_;
  sc_core::sc_time annotated_;
};

// The end of a sentence about a failed access, such as "is not mapped".
std::string_view describe(MemoryPayload::Failure failure);

}  // namespace heddle
