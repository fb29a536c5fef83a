#include "ptx_frontend/exec/mbarrier.h"

#include <fmt/core.h>

#include <cstring>

#include "ptx_frontend/exec/region.h"
#include "ptx_frontend/exec/request.h"

namespace heddle::ptx {
namespace {

enum BarrierOperand : uint8_t { kOutcome, kAddress, kA, kB };

constexpr int64_t kMaxCount = (1 << 20) - 1;

struct State {
  uint64_t pending : 20;
  uint64_t expected : 20;
  int64_t transactions : 21;
  uint64_t parity : 1;
  uint64_t seal : 2;
};

// Neither zeros nor ones, which are the likeliest contents of memory that holds no barrier.
constexpr uint64_t kSeal = 2;

// One lane's view of one barrier.
class Barrier {
 public:
  Barrier(const Context& context, unsigned lane, uint32_t offset)
      : memory_(context.shared + offset), offset_(offset), lane_(lane) {}

  uint32_t offset() const { return offset_; }

  void initialise(uint32_t count) const {
    if (count == 0 || count > kMaxCount) fail(fmt::format("cannot expect {} arrivals", count));
    write({count, count, 0, 0, kSeal});
  }

  void invalidate() const { write({}); }

  State read() const {
    State state;
    std::memcpy(&state, memory_, sizeof state);
    if (state.seal != kSeal) fail("is not initialised");
    return state;
  }

  // `arrivals` is negative for one more to wait for. Returns whether the phase is complete.
  bool change(int64_t arrivals, int64_t transactions, bool drops) const {
    State state = read();
    const int64_t pending = static_cast<int64_t>(state.pending) - arrivals;
    transactions += state.transactions;
    if (pending < 0 || (drops && arrivals > static_cast<int64_t>(state.expected))) {
      fail(fmt::format("waits for {} arrivals, and cannot take {}", +state.pending, arrivals));
    }
    if (pending > kMaxCount || std::abs(transactions) > kMaxCount) {
      fail(fmt::format("cannot count beyond {}", kMaxCount));
    }
    if (drops) state.expected -= arrivals;
    state.pending = pending;
    state.transactions = transactions;
    const bool completes = pending == 0 && transactions == 0;
    if (completes) {
      state.pending = state.expected;
      state.parity ^= 1;
    }
    write(state);
    return completes;
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw LaneFault{FaultKind::kIllegalInstruction, lane_, offset_,
                    fmt::format("the mbarrier at {:#x} {}", offset_, problem)};
  }

 private:
  void write(State state) const { std::memcpy(memory_, &state, sizeof state); }

  uint8_t* memory_;
  uint32_t offset_;
  unsigned lane_;
};

template <class Visit>
void for_each_barrier(const Op& op, const Context& context, LaneMask lanes, Visit visit) {
  for_each_lane(lanes, [&](unsigned lane) {
    const uint64_t address = lane_address(op, context, op.operands[kAddress], lane);
    visit(Barrier(context, lane, shared_offset(op.access, context, lane, address)), lane);
  });
}

template <class ParityOf>
void test_phase(const Op& op, Context& context, LaneMask lanes, ParityOf parity_of) {
  LaneMask complete = 0;
  for_each_barrier(op, context, lanes, [&](const Barrier& barrier, unsigned lane) {
    const State state = barrier.read();
    if (state.parity != parity_of(lane)) {
      complete |= 1U << lane;
    } else {
      context.note_poll(barrier.offset(), state.parity, lanes);
    }
  });
  context.set_predicate(op.operands[kOutcome], complete, lanes);
}

}  // namespace

void mbarrier_init(const Op& op, Context& context, LaneMask lanes) {
  for_each_barrier(op, context, lanes, [&](const Barrier& barrier, unsigned lane) {
    barrier.initialise(context.row<uint32_t>(op.operands[kA])[lane]);
  });
}

void mbarrier_invalidate(const Op& op, Context& context, LaneMask lanes) {
  for_each_barrier(op, context, lanes,
                   [](const Barrier& barrier, unsigned /*lane*/) { barrier.invalidate(); });
}

void mbarrier_arrive(const Op& op, Context& context, LaneMask lanes) {
  const auto has = [&op](uint8_t flag) { return (op.mode.variant & flag) != 0; };
  for_each_barrier(op, context, lanes, [&](const Barrier& barrier, unsigned lane) {
    const int64_t arrivals = context.row<uint32_t>(op.operands[kA])[lane];
    const int64_t transactions = context.row<uint32_t>(op.operands[kB])[lane];
    context.row<uint64_t>(op.operands[kOutcome])[lane] = std::bit_cast<uint64_t>(barrier.read());
    const bool completes = barrier.change(
        arrivals, has(kTransactionsComplete) ? -transactions : transactions, has(kArrivalDrops));
    if (completes && has(kArrivalMustNotComplete)) barrier.fail("was completed by '.noComplete'");
  });
}

void mbarrier_test(const Op& op, Context& context, LaneMask lanes) {
  const auto* const states = context.row<uint64_t>(op.operands[kA]);
  test_phase(op, context, lanes,
             [&](unsigned lane) -> uint64_t { return std::bit_cast<State>(states[lane]).parity; });
}

void mbarrier_test_parity(const Op& op, Context& context, LaneMask lanes) {
  const auto* const parities = context.row<uint32_t>(op.operands[kA]);
  test_phase(op, context, lanes, [&](unsigned lane) -> uint64_t { return parities[lane] & 1; });
}

void mbarrier_arrive_after_copies(const Op& op, Context& context, LaneMask lanes) {
  WarpAccess* const deferred = context.deferred;
  for_each_barrier(op, context, lanes, [&](const Barrier& barrier, unsigned lane) {
    if ((op.mode.variant & kArrivalIsExtra) != 0) barrier.change(-1, 0, false);
    if (deferred == nullptr) {
      barrier.change(1, 0, false);
    } else {
      deferred->shared_addresses[lane] = barrier.offset();
    }
  });
  if (deferred == nullptr) return;
  deferred->shared = lanes;
  deferred->enabled = true;
}

void finish_arrival(Context& context, const WarpAccess& access) {
  for_each_lane(access.shared, [&](unsigned lane) {
    Barrier(context, lane, access.shared_addresses[lane]).change(1, 0, false);
  });
}

void mbarrier_pending_count(const Op& op, Context& context, LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    context.row<uint32_t>(op.operands[0])[lane] =
        std::bit_cast<State>(context.row<uint64_t>(op.operands[1])[lane]).pending;
  });
}

}  // namespace heddle::ptx
