#pragma once

#include "ptx_frontend/exec/touches.h"
#include "sc_models/debugger/device.h"
#include "sc_models/debugger/running_kernel.h"

namespace heddle::debug {

// The stop for a fault, with cuda-gdb's number and name for it.
Event fault_event(const RunningKernel& kernel, const ptx::Warp& warp, const ptx::Op& op,
                  const ptx::LaneFault& cause);

// At cycle level the MMU refuses an access when its warp has long gone on. This says beforehand
// that it will.
std::optional<ptx::LaneFault> foresee_fault(const RunningKernel& kernel,
                                            std::span<const ptx::Touch> touches);

}  // namespace heddle::debug
