#pragma once

#include "sc_models/observers/launches.h"

namespace heddle {

// Follows blocks through the SMs, in either mode, and gives each a slot.
class Residency {
 public:
  struct Stay {
    uint64_t launch = 0;
    uint64_t block = 0;
    Resources needs;
    uint32_t sm = 0;
    uint32_t slot = 0;
    uint32_t first_thread = 0;  // Among the SM's.
    uint32_t last_thread = 0;
    uint64_t start = 0;
    uint64_t end = 0;  // All ones until it has ended.
    bool completed = false;
  };

  struct Emptying {
    uint64_t cycle;
    uint32_t sm;
    uint64_t launch;  // Of the last block to leave.
  };

  Residency(Probes& probes, Launches& launches, const GpuConfig& config);

  Signal<Stay> started, ended;
  Signal<Emptying> emptied;

  // What the blocks that are there take together.
  Resources held(uint32_t sm, uint64_t cycle) const;

 private:
  struct Sm {
    std::vector<Stay> slots;  // Each has its latest block.
    bool is_empty = true;
  };

  void start(const BlockEvent& block);
  void end(const BlockEvent& block);
  void check_if_empty(Sm& sm);

  const Launches& launches_;
  std::vector<Sm> sms_;
  Subscriptions subscriptions_;
};

}  // namespace heddle
