#pragma once

#include <functional>
#include <string>

namespace heddle::soc {

// How a run ended.
struct Ending {
  int status = 0;
  std::string message;  // Empty if the firmware chose the status.
};

// Ends the run within the present delta cycle. Only the first call counts.
using EndRun = std::function<void(Ending)>;

}  // namespace heddle::soc
