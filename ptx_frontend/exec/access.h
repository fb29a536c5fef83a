#pragma once

#include "ptx_frontend/exec/op.h"

namespace heddle::ptx {

// The handler of a load, store or atomic. It uses direct pointers where the ports grant them, and
// access_by_request for every other lane.
Handler access_handler(const Access& access, VectorTarget target);

// Runs `op.inner`, a load or atomic whose result another thread may change, and notes what it saw.
// A loop that sees the same again and again is waiting, and lets others run.
void polling(const Op& op, Context& context, LaneMask lanes);
void note_poll(const Op& op, Context& context, LaneMask lanes, uint64_t address);

}  // namespace heddle::ptx
