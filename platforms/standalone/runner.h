#pragma once

#include <string>

#include "platforms/host/exit_status.h"
#include "platforms/host/host.h"
#include "platforms/standalone/testbench.h"

namespace heddle::standalone {

struct Verdict {
  ExitStatus status = kExitSuccess;
  std::string report;  // Its last line starts with PASS or FAIL.
};

// Throws ConfigError for a buffer or launch that this GPU refuses, and HostError.
Verdict run_testbench(const Testbench& bench, Host& host);

}  // namespace heddle::standalone
