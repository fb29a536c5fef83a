#pragma once

#include <map>
#include <optional>

#include "ptx_frontend/debug/thread.h"
#include "sc_models/machine/debug_access.h"

namespace heddle::debug {

// A GPU's virtual memory at one instant. At cycle level, time cannot pass to let the stores and
// atomics that have been issued arrive, so this shows memory as they will leave it.
class GlobalMemory final : public Memory {
 public:
  explicit GlobalMemory(const DebugAccess& access) : access_(access) {}

  void read(uint64_t address, std::span<uint8_t> bytes) override;
  void write(uint64_t address, std::span<const uint8_t> bytes) override;

  // Quicker, for memory that only that SM's threads write, or none.
  void read_private(uint32_t sm, uint64_t address, std::span<uint8_t> bytes);

  // In the order of their issue.
  using Accesses = std::vector<AccessInFlight>;
  const Accesses& in_flight();
  const Accesses& in_flight(uint32_t sm);
  // What a lane of one of those will load. Throws Error if that is not settled yet.
  ptx::LaneData result_of(const AccessInFlight& load, unsigned lane);

 private:
  [[noreturn]] void fail(uint64_t address, uint64_t bytes) const;
  void read_after(std::span<const AccessInFlight> earlier, uint64_t address,
                  std::span<uint8_t> bytes) const;

  const DebugAccess& access_;
  std::optional<Accesses> in_flight_;
  std::map<uint32_t, Accesses> in_flight_by_sm_;
};

[[noreturn]] void cannot_access(uint64_t address);

}  // namespace heddle::debug
