// Device frames and source lines, as the console and MI show them.
#pragma once

#include "sc_models/debugger/snapshot.h"
#include "tools/debug/record.h"

namespace heddle::debug {

// MI's `file`, `fullname` and `line`.
void add_source_fields(Field& tuple, const Place& place);
// A stop's frame has no level, and those of a list have no arguments.
Field frame_field(const Frame& frame, std::optional<size_t> level, bool has_arguments);
// That of the one thread which stands for a host that GDB does not control.
Field stand_in_frame(bool has_level);

// "name (a=1) at k.cu:4". `kernel` is for the outermost frame, which shows the launch's shape.
std::string frame_text(const Frame& frame, const KernelState* kernel);
// With the type in front of a pointer, as `print` has it.
std::string printed(const Value& value);

}  // namespace heddle::debug
