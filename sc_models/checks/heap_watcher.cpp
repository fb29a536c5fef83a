#include <fmt/core.h>

#include <cstring>

#include "ptx_frontend/exec/heap.h"
#include "sc_models/checks/checked_launch.h"

namespace heddle::checks {
namespace {

class HeapWatcher : public ptx::Watcher {
 public:
  HeapWatcher(CheckedLaunch& run, bool checks_frees) : run_(run), checks_frees_(checks_frees) {
    if (run.launch.heap_address != 0)
      run.allocations.open_heap(run.launch.heap_address, run.launch.heap_bytes);
  }

  bool wants(uint32_t position) const override {
    const ptx::Handler handler = run_.code.ops[position].run;
    return handler == &ptx::system_malloc || handler == &ptx::system_free;
  }

  void before(ptx::Warp& warp, const ptx::Op& op, ptx::LaneMask lanes) override {
    if (op.run == &ptx::system_free)
      return ptx::for_each_lane(lanes, [&](unsigned lane) { free(warp, op, lane); });
    std::memcpy(&sizes_[&warp], warp.context().row<uint64_t>(op.operands[1]), sizeof(Sizes));
  }

  void after(ptx::Warp& warp, const ptx::Op& op, ptx::LaneMask lanes) override {
    if (op.run == &ptx::system_free) return;
    const std::string place = place_of(run_.site_of(warp, op, 0));
    ptx::for_each_lane(lanes, [&](unsigned lane) {
      const uint64_t address = warp.context().row<uint64_t>(op.operands[0])[lane];
      if (address == 0) return;
      run_.allocations.add_block(address, sizes_[&warp][lane], place);
      if (run_.on_malloc) run_.on_malloc(address, sizes_[&warp][lane]);
    });
  }

 private:
  using Sizes = std::array<uint64_t, ptx::kLanes>;

  std::string place_of(const Site& site) const {
    return fmt::format("at {}", run_.places.text(site.position));
  }

  void free(const ptx::Warp& warp, const ptx::Op& op, unsigned lane) {
    const uint64_t address = warp.context().row<uint64_t>(op.operands[0])[lane];
    if (address == 0) return;
    const Site site = run_.site_of(warp, op, lane);
    Allocation* const block = run_.allocations.find(address);
    const bool is_block = block != nullptr && block->made != nullptr && block->address == address;
    if (is_block && block->freed == nullptr) return run_.allocations.free(*block, place_of(site));
    if (!checks_frees_) return;
    run_.report(is_block ? "memory: double free" : "memory: invalid free", site, site.position,
                [&] {
                  const Object object = run_.objects.at(address, warp.running().frame);
                  return fmt::format("free() {}\n{}", run_.describe(site),
                                     run_.objects.locate(address, object));
                });
  }

  CheckedLaunch& run_;
  const bool checks_frees_;
  // The result may take their register, and at cycle level other warps run in between.
  std::unordered_map<const ptx::Warp*, Sizes> sizes_;
};

}  // namespace

std::unique_ptr<ptx::Watcher> make_heap_watcher(CheckedLaunch& launch, bool checks_frees) {
  return std::make_unique<HeapWatcher>(launch, checks_frees);
}

}  // namespace heddle::checks
