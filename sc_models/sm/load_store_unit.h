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

  LoadStoreUnit(const char* name, const GpuConfig& config);

  void perform(ptx::MemoryRequest& request) override;
  void fence(ptx::Scope scope) override;

 private:
  ptx::Window find_window(uint64_t address) override;
  void transfer(ptx::MemoryRequest& request, std::span<const uint8_t> lanes);
  void atomic(ptx::MemoryRequest& request, unsigned lane);
  void send(MemoryPayload& payload, const ptx::MemoryRequest& request, unsigned lane);

  uint64_t line_bytes_;
};

}  // namespace heddle
