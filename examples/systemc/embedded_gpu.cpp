// An integrated GPU in a platform of its own. platform.h binds it, cpu.h gives the driver its
// hooks, and squares.h is the program.
#include "platform.h"

int sc_main(int /*argc*/, char** /*argv*/) {
  example::Platform platform("platform", heddle::GpuConfig::preset("orin"));
  return platform.run("embedded_gpu");
}
