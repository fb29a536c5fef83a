#pragma once

#include "sc_models/links/memory_client.h"

namespace heddle {

// Copies and fills rows of bytes. It serves several rings at once, each in the caller's process.
class CopyEngine : public sc_core::sc_module {
 public:
  TargetEndpoint<CopyProtocol> commands{"commands"};
  MemoryClient memory;

  CopyEngine(const sc_core::sc_module_name& name, Machine& machine);

 private:
  void execute(CopyPayload& copy);
  // These call `moved` after each piece, with its bytes, and stop if that returns false.
  void copy_rows(const CopyPayload& copy, const std::function<bool(size_t)>& moved);
  void copy_tiles(const CopyPayload& copy, const std::function<bool(size_t)>& moved);
  uint64_t bandwidth_for(CopyPayload& copy);

  Machine& machine_;
  const GpuConfig& config_;
};

}  // namespace heddle
