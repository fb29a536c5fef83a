#pragma once

#include <deque>
#include <list>
#include <vector>

#include "heddle/observer.h"
#include "sc_models/dispatcher/occupancy.h"
#include "sc_models/links/control_links.h"
#include "tlm_adapters/clock.h"

namespace heddle {

// Hands the blocks of each launch to SMs that have room for them. Its one process drives all the
// SMs: a new block runs at once, and one that outlasts its slice takes turns with the others.
class Dispatcher : public sc_core::sc_module {
 public:
  TargetEndpoint<LaunchProtocol> launches{"launches"};
  sc_core::sc_vector<InitiatorEndpoint<BlockProtocol>> sms;

  Dispatcher(const sc_core::sc_module_name& name, const GpuConfig& config);

  void add_observer(GpuObserver& observer) { observers_.push_back(&observer); }

 private:
  struct Running {
    LaunchPayload* launch = nullptr;
    Resources needs;
    BlockPayload pattern;  // What the payloads of all its blocks share.
    uint64_t next_block = 0;
    size_t next_sm = 0;
    std::deque<BlockPayload> resident;
    std::vector<uint64_t> spare_local_memory;
    uint64_t fresh_local_memory = 0;
    uint64_t first_cycle = 0;
    uint64_t cycle = 0;  // The latest that any of its blocks has reached.
    ptx::Tally tally;
    KernelStatistics statistics;
    bool sender_waits = false;
    sc_core::sc_event has_news;
  };

  void accept(LaunchPayload& launch, sc_core::sc_time& delay);
  Running& admit(LaunchPayload& launch);
  void dispatch();
  bool advance(Running& kernel);
  std::optional<BlockPayload> place_block(Running& kernel);
  void run_slice(Running& kernel, BlockPayload& work);
  void release(Running& kernel, const BlockPayload& work);
  void report(Running& kernel);

  const GpuConfig& config_;
  Clock clock_;
  std::vector<Resources> free_;
  std::list<Running> running_;
  sc_core::sc_event has_work_;
  uint64_t cycles_spent_ = 0;
  std::vector<GpuObserver*> observers_;
};

}  // namespace heddle
