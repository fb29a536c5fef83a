#pragma once

#include "ptx_frontend/float_environment.h"
#include "sc_models/links/memory_client.h"

namespace heddle {

// Gives the executor direct pointers, and coalesces its other requests into transactions.
class LoadStoreUnit final : public ptx::MemoryPort {
 public:
  MemoryClient client;
  // The running slice's, which is left around each transaction: its target may wait.
  ptx::FloatEnvironment* environment = nullptr;

  LoadStoreUnit(const char* name, Machine& machine);

  void perform(ptx::MemoryRequest& request) override;
  void fence(ptx::Scope scope) override;
  using MemoryPort::forget_windows;

 private:
  ptx::Window find_window(uint64_t address) override;
  void transfer(ptx::MemoryRequest& request, std::span<const uint8_t> lanes);
  void atomic(ptx::MemoryRequest& request, unsigned lane);
  void send(MemoryPayload& payload, const ptx::MemoryRequest& request, unsigned lane);
};

// The fault for a lane whose transaction failed.
ptx::LaneFault lane_fault(const MemoryPayload& payload, const ptx::MemoryRequest& request,
                          unsigned lane);

}  // namespace heddle
