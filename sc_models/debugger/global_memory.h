#pragma once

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

  // In the order of their issue.
  const std::vector<AccessInFlight>& in_flight();
  // What a lane of one of those will load. Throws Error if that is not settled yet.
  ptx::LaneData result_of(const AccessInFlight& load, unsigned lane);

 private:
  [[noreturn]] void fail(uint64_t address, uint64_t bytes) const;
  void read_before(const AccessInFlight* later, uint64_t address, std::span<uint8_t> bytes);

  const DebugAccess& access_;
  std::optional<std::vector<AccessInFlight>> in_flight_;
};

[[noreturn]] void cannot_access(uint64_t address);

}  // namespace heddle::debug
