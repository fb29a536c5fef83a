// An integrated GPU in a platform of its own. platform.h binds it, cpu.h gives the driver its
// hooks, and squares.h is the program.
#include <heddle/debugger.h>

#include "platform.h"

int sc_main(int /*argc*/, char** /*argv*/) {
  heddle::GpuConfig config = heddle::GpuConfig::preset("orin");
  config.simulation.optimise = !heddle::Debugger::is_wanted();
  example::Platform platform("platform", config);
  const heddle::Debugger debugger(platform.gpu);  // For `heddle debug`.
  return platform.run("embedded_gpu");
}
