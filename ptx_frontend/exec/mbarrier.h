// Barriers that live in eight bytes of shared memory. Every handler but the last has the operands
// result, address, a and b, and takes the lanes in order.
#pragma once

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {

// `a` is the count.
void mbarrier_init(const Op& op, Context& context, LaneMask lanes);
void mbarrier_invalidate(const Op& op, Context& context, LaneMask lanes);

// Bits of Mode::variant.
constexpr uint8_t kArrivalDrops = 1;
constexpr uint8_t kArrivalMustNotComplete = 2;
constexpr uint8_t kTransactionsComplete = 4;  // `b` is subtracted.
constexpr uint8_t kArrivalIsExtra = 8;        // A copy's arrival, which nobody has counted on.

// Adds `b` to the transactions, and arrives `a` times. The result is the state before that.
void mbarrier_arrive(const Op& op, Context& context, LaneMask lanes);
// `a` is a state, or for mbarrier_test_parity a parity.
void mbarrier_test(const Op& op, Context& context, LaneMask lanes);
void mbarrier_test_parity(const Op& op, Context& context, LaneMask lanes);

// Arrives when the earlier copies are over: at once, or in finish_arrival().
void mbarrier_arrive_after_copies(const Op& op, Context& context, LaneMask lanes);
void finish_arrival(Context& context, const WarpAccess& access);

// Operands: the result and a state.
void mbarrier_pending_count(const Op& op, Context& context, LaneMask lanes);

}  // namespace heddle::ptx
