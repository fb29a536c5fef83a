#pragma once

namespace heddle {

// The statuses with which Heddle itself ends a process.
enum ExitStatus : int {
  kExitSuccess = 0,
  kExitFailed = 1,    // A testbench failed, or a kernel cannot run.
  kExitBadInput = 2,  // Bad usage, or a bad file.
  kExitCycleLimit = 3,
  kExitCannot = 4,    // Anything else that Heddle cannot do.
  kExitFindings = 5,  // Of --check.
};

}  // namespace heddle
