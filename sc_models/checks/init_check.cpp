// Reads of memory that nothing has written.
#include <fmt/core.h>

#include "sc_models/checks/checked_launch.h"

namespace heddle::checks {
namespace {

using ptx::AccessKind;
using ptx::LaneMask;
using ptx::Space;

// A structure's padding has a member within the same so many aligned bytes.
constexpr unsigned kPaddingReach = 16;

class InitCheck : public ptx::Watcher {
 public:
  explicit InitCheck(CheckedLaunch& run) : run_(run) {}

  bool wants(uint32_t position) const override {
    const ptx::StepInfo& step = run_.code.steps[position];
    if (run_.code.ops[position].flow == ptx::Flow::kReturn) return run_.launch.stack_bytes != 0;
    if (!ptx::touches_memory(step)) return false;
    if (step.access.space == Space::kConst || step.access.space == Space::kParam) return false;
    if (step.access.kind != AccessKind::kLoad || step.kind == ptx::StepKind::kCopy) return true;
    const OpFacts& facts = run_.facts[position];
    const Allocation* const meant = run_.objects.fixed_root(facts.roots[0]).allocation;
    return facts.used != 0 && (meant == nullptr || !meant->written.is_complete());
  }

  void block_started(ptx::RunningBlock& block) override {
    Block& state = blocks_[block];
    state.shared = WrittenBytes(run_.kernel.shared_bytes + run_.launch.dynamic_shared_bytes);
    state.shared.set(0, run_.kernel.zeroed_shared_bytes);
    state.local.assign(size_t{run_.launch.block_warps()} * run_.launch.stack_bytes, 0);
  }

  void before(ptx::Warp& warp, const ptx::Op& op, LaneMask lanes) override {
    Block& block = blocks_[warp];
    if (op.flow == ptx::Flow::kReturn) {
      const ptx::Stack& stack = *warp.context().stack;
      for (LaneMask& byte : stack_of(warp).first(stack.variables_end).subspan(stack.variables))
        byte &= ~lanes;
      return;
    }
    if (op.access.space == Space::kShared && block.shared.is_complete()) return;
    ptx::Touches room;
    const ptx::StepInfo& step = run_.code.steps[run_.position_of(op)];
    for (const ptx::Touch& touch : find_touches(op, step, warp.context(), lanes, room)) {
      if (touch.lanes != 0 && !serve_at_once(warp, block, touch))
        ptx::for_each_lane(touch.lanes,
                           [&](unsigned lane) { serve(warp, op, block, touch, lane); });
    }
  }

 private:
  struct Block {
    WrittenBytes shared;
    std::vector<LaneMask> local;  // For each warp and byte, the lanes that have written it.
  };

  // Where the bits of global or shared memory are.
  struct Spot {
    WrittenBytes* bits = nullptr;
    uint64_t offset = 0;
    uint64_t room = 0;
  };

  std::span<LaneMask> stack_of(const ptx::Warp& warp) {
    const size_t bytes = run_.launch.stack_bytes;
    return std::span(blocks_[warp].local).subspan(warp.context().warp_index * bytes, bytes);
  }

  // Empty for an access that is outside the stack.
  std::span<LaneMask> local_bytes(const ptx::Warp& warp, uint64_t address, uint32_t count) {
    const uint64_t offset = address - ptx::kLocalWindow;
    if (offset + count > run_.launch.stack_bytes) return {};
    return stack_of(warp).subspan(offset, count);
  }

  Spot find(Block& block, uint64_t address) {
    if (ptx::space_of_generic(address) == Space::kShared) {
      const uint64_t offset = address - ptx::kSharedWindow;
      const uint64_t bytes = run_.kernel.shared_bytes + run_.launch.dynamic_shared_bytes;
      return offset < bytes ? Spot{&block.shared, offset, bytes - offset} : Spot{};
    }
    Allocation* const found = run_.allocations.find(address);
    if (found == nullptr || found->freed != nullptr) return {};
    return {&found->written, address - found->address, found->address + found->bytes - address};
  }

  // The usual shapes, where nothing is amiss.
  bool serve_at_once(const ptx::Warp& warp, Block& block, const ptx::Touch& touch) {
    const bool stores = touch.access.kind == AccessKind::kStore;
    const uint64_t first = touch.addresses[std::countr_zero(touch.lanes)];
    if (ptx::space_of_generic(first) == Space::kLocal) {
      if (!is_uniform(touch)) return false;
      LaneMask missing = 0;
      for (LaneMask& byte : local_bytes(warp, first, touch.access.bytes)) {
        if (stores) byte |= touch.lanes;
        missing |= touch.lanes & ~byte;
      }
      return missing == 0;
    }
    const Spot spot = find(block, first);
    if (spot.bits == nullptr) return false;
    const uint64_t start = first - spot.offset;
    const uint64_t size = spot.offset + spot.room;
    if (stores && size >= spot.offset + ptx::kLanes * touch.access.bytes && is_consecutive(touch)) {
      spot.bits->set(spot.offset, ptx::kLanes * touch.access.bytes);
      return true;
    }
    const bool is_complete = spot.bits->is_complete();
    for (LaneMask rest = touch.lanes; rest != 0; rest &= rest - 1) {
      const uint64_t offset = touch.addresses[std::countr_zero(rest)] - start;
      if (offset >= size) return false;
      if (!is_complete &&
          spot.bits->get(offset, touch.access.bytes) != low_bits(touch.access.bytes))
        return false;
    }
    return true;
  }

  void serve(const ptx::Warp& warp, const ptx::Op& op, Block& block, const ptx::Touch& touch,
             unsigned lane) {
    const uint64_t address = touch.addresses[lane];
    const uint32_t bytes = touch.bytes_of(lane);
    const bool writes = touch.access.kind != AccessKind::kLoad;
    uint64_t written = 0;
    const uint32_t position = run_.position_of(op);
    // Libraries copy structures as bytes or words.
    bool may_be_padding = !run_.facts[position].copies_element || run_.places.is_library(position);
    if (ptx::space_of_generic(address) == Space::kLocal) {
      const std::span<LaneMask> local = local_bytes(warp, address, bytes);
      if (local.empty()) return;
      for (uint32_t i = 0; i < bytes; ++i) {
        written |= uint64_t{local[i] >> lane & 1} << i;
        if (writes) local[i] |= 1U << lane;
      }
      // With -G, the toolkit's headers pass on many variables that have no value yet.
      if (run_.places.is_library(position)) return;
      may_be_padding = may_be_padding || op.access.space == Space::kGeneric;
    } else {
      const Spot spot = find(block, address);
      if (spot.bits == nullptr) return;
      written = spot.bits->get(spot.offset, bytes);
      if (written == low_bits(bytes)) return;
      may_be_padding = may_be_padding &&
                       spot.bits->get(spot.offset & -uint64_t{kPaddingReach}, kPaddingReach) != 0;
      if (writes) spot.bits->set(spot.offset, bytes);
      // CUB reads past the end of a partial tile, and ignores what it gets.
      if (!writes && spot.bits == &block.shared && run_.places.is_cubs(position)) return;
    }
    if (!matters(op, touch, written, may_be_padding)) return;
    const Site site = run_.site_of(warp, op, lane);
    run_.report("init: read of uninitialised memory", site, site.position, [&] {
      const Object object = run_.objects.at(address, warp.running().frame);
      return fmt::format("{} {}\n{}", CheckedLaunch::describe(touch.access.kind, bytes, address),
                         run_.describe(site), run_.objects.locate(address, object));
    });
  }

  // `written` has a bit for each byte of the access.
  bool matters(const ptx::Op& op, const ptx::Touch& touch, uint64_t written,
               bool may_be_padding) const {
    const ptx::Access& access = touch.access;
    const ptx::StepInfo& step = run_.code.steps[run_.position_of(op)];
    const OpFacts& facts = run_.facts[step.position];
    if (access.kind == AccessKind::kStore) return false;
    if (access.kind == AccessKind::kAtomic) {
      const bool only_writes =
          facts.is_mbarrier ||
          (access.operation == ptx::AtomicOperation::kExchange && !step.returns_data);
      return written == 0 && !only_writes;
    }
    if (step.kind == ptx::StepKind::kCopy || step.by_rows) return written == 0;
    if (facts.is_in_aggregate && may_be_padding) return false;
    if (written == 0) return true;
    // A vector may reach past what the thread goes on to use.
    const unsigned size = access.bytes / access.elements;
    for (unsigned i = 0; i < access.elements; ++i) {
      const bool is_needed = ((facts.computed & facts.certain) >> i & 1) != 0 ||
                             (facts.copies_element && !may_be_padding);
      if (is_needed && (written >> i * size & low_bits(size)) == 0) return true;
    }
    return false;
  }

  CheckedLaunch& run_;
  PerBlock<Block> blocks_;
};

}  // namespace

std::unique_ptr<ptx::Watcher> make_init_check(CheckedLaunch& launch) {
  return std::make_unique<InitCheck>(launch);
}

}  // namespace heddle::checks
