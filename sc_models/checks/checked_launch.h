// What the checks of one launch share.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "ptx_frontend/exec/running_block.h"
#include "ptx_frontend/exec/touches.h"
#include "sc_models/checks/findings.h"
#include "sc_models/checks/objects.h"
#include "sc_models/checks/places.h"

namespace heddle::checks {

// It is worked out once for each kernel.
struct CheckedKernel {
  CheckedKernel(const ptx::Kernel& kernel, ptx::VectorTarget target)
      : facts(*kernel.code, target), places(kernel) {}

  const KernelFacts facts;
  const Places places;
};

// A thread at an instruction of the user's.
struct Site {
  uint64_t block = 0;
  uint32_t thread = 0;
  uint32_t position = 0;
};

class CheckedLaunch {
 public:
  using Announcer = std::function<void(const Site& site, const std::string& text)>;

  CheckedLaunch(ptx::Grid& grid, std::shared_ptr<const CheckedKernel> checked,
                Allocations& global_memory, Findings& findings, Announcer announce);

  void add(std::unique_ptr<ptx::Watcher> watcher);

  uint32_t position_of(const ptx::Op& op) const { return &op - code.ops.data(); }
  // Null if no lane of the warp is at that op any more.
  static const Frame* frame_at(const ptx::Warp& warp, const ptx::Op& op);
  Site site_of(const ptx::Warp& warp, const ptx::Op& op, unsigned lane) const;
  // As in "at a.cu:3 by block (0,0,0), thread (1,0,0)".
  std::string describe(const Site& site) const;
  // As in "read of 4 bytes of global memory".
  static std::string describe(ptx::AccessKind kind, uint64_t bytes, ptx::Space space);
  static std::string describe(ptx::AccessKind kind, uint64_t bytes, uint64_t address) {
    return describe(kind, bytes, ptx::space_of_generic(address));
  }

  // `problem` is a literal, such as "memory: use after free". Findings are the same if it and their
  // lines are, and `explain` gives the text of the first: a line or two, which name the sites.
  template <class Explain>
  void report(const char* problem, const Site& site, uint32_t other_position, Explain explain) {
    const Key key = {problem, site.position, other_position};
    if (key != latest_key_) latest_tally_ = &tally(latest_key_ = key);
    if (++*latest_tally_ == 1) publish(problem, site, explain());
  }

  const ptx::Kernel& kernel;
  const ptx::Code& code;
  const ptx::Launch& launch;
  const std::vector<OpFacts>& facts;
  const Places& places;
  Allocations& allocations;
  const Objects objects;
  // For a check that keeps a history, which a new block from malloc() does not have.
  std::function<void(uint64_t address, uint64_t bytes)> on_malloc;

 private:
  using Key = std::tuple<const char*, uint32_t, uint32_t>;

  uint64_t& tally(const Key& key);
  void publish(const char* problem, const Site& site, const std::string& details);

  ptx::Watching& watching_;
  const std::shared_ptr<const CheckedKernel> checked_;
  Findings& findings_;
  const Announcer announce_;
  std::vector<std::unique_ptr<ptx::Watcher>> watchers_;
  std::map<Key, uint64_t*> tallies_;
  Key latest_key_;
  uint64_t* latest_tally_ = nullptr;
};

// Whether a whole warp touches one run of bytes, in the order of its lanes.
inline bool is_consecutive(const ptx::Touch& touch) {
  uint64_t differences = ~touch.lanes;
  uint64_t expected = touch.addresses[0];
  for (unsigned lane = 0; lane < ptx::kLanes; ++lane, expected += touch.access.bytes)
    differences |= touch.addresses[lane] ^ expected;
  return differences == 0;
}

// Whether all its lanes touch one address.
inline bool is_uniform(const ptx::Touch& touch) {
  const uint64_t first = touch.addresses[std::countr_zero(touch.lanes)];
  uint64_t differences = 0;
  ptx::for_each_lane(touch.lanes,
                     [&](unsigned lane) { differences |= touch.addresses[lane] ^ first; });
  return differences == 0;
}

// A check's own state for each resident block. It is used again as the block's objects are.
template <class State>
class PerBlock {
 public:
  State& operator[](const ptx::Warp& warp) { return of(warp.context().placement); }
  State& operator[](const ptx::RunningBlock& block) { return of(&block.placement()); }

 private:
  State& of(const ptx::Placement* block) {
    if (block != latest_block_) latest_ = &states_[latest_block_ = block];
    return *latest_;
  }

  std::unordered_map<const ptx::Placement*, State> states_;
  const ptx::Placement* latest_block_ = nullptr;
  State* latest_ = nullptr;
};

// Follows malloc() and free(), which every check but `sync` needs.
std::unique_ptr<ptx::Watcher> make_heap_watcher(CheckedLaunch& launch, bool checks_frees);
std::unique_ptr<ptx::Watcher> make_memory_check(CheckedLaunch& launch);
std::unique_ptr<ptx::Watcher> make_race_check(CheckedLaunch& launch);
std::unique_ptr<ptx::Watcher> make_init_check(CheckedLaunch& launch);
std::unique_ptr<ptx::Watcher> make_sync_check(CheckedLaunch& launch);

}  // namespace heddle::checks
