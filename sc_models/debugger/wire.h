// The messages between a core and a front end, as CBOR. A platform may have been built with an
// older release than its debugger, so calls and fields go by name, and a missing field has its
// default.
#pragma once

#include <nlohmann/json.hpp>

#include "sc_models/debugger/channel.h"
#include "sc_models/debugger/device.h"

namespace heddle::debug {

using Json = nlohmann::json;

#define HEDDLE_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
HEDDLE_FIELDS(Location, file, line, function, pc)
HEDDLE_FIELDS(Place, pc, function, file, line, ptx_file, ptx_line)
HEDDLE_FIELDS(Value, name, expression, type, text, child_count, is_aggregate, is_pointer,
              is_argument)
HEDDLE_FIELDS(Frame, place, is_inlined, has_variables, arguments)
HEDDLE_FIELDS(Instruction, place, text)
HEDDLE_FIELDS(ThreadId, kernel, block, thread)
HEDDLE_FIELDS(ThreadRange, kernel, first_block, end_block, lanes)
HEDDLE_FIELDS(GpuState, name, compute_capability, sms, warps_per_sm, cycle)
HEDDLE_FIELDS(PathState, lanes, pc, status)
HEDDLE_FIELDS(WarpState, slot, paths)
HEDDLE_FIELDS(ResidentBlock, number, sm, warps)
HEDDLE_FIELDS(KernelState, number, gpu, grid_number, name, arguments, lacking, grid, block,
              entry_pc, resident, complete)
HEDDLE_FIELDS(Snapshot, gpus, kernels, frozen, places)
HEDDLE_FIELDS(Focus, has_thread, thread, frame)
HEDDLE_FIELDS(Breakpoint, number, location, condition, ignore_count, enabled)
HEDDLE_FIELDS(BreakpointState, number, hits, places)
HEDDLE_FIELDS(Settings, breakpoints, break_on_launch, kernel_events, api_failures)
HEDDLE_FIELDS(Event, kind, focus, breakpoints, text, old_value, new_value, exception,
              exception_name, counts)
#undef HEDDLE_FIELDS

}  // namespace heddle::debug
