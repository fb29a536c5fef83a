// The page's questions and commands, in JSON. page/types.d.ts gives their forms.
#pragma once

#include "tools/debug/window/server.h"
#include "tools/debug/window/stop.h"

namespace heddle::debug::window {

// Calls `changed` after a command. A request that fails gets {"error": SENTENCE}.
Reply answer(Stop& stop, const std::string& request, const std::function<void()>& changed);

}  // namespace heddle::debug::window
