// Lets `heddle debug` stop in a platform's kernels. docs/debugging.md describes it.
#pragma once

#include <memory>

namespace heddle {

class GpuBase;
namespace debug {
class Core;
}

// It does nothing, and costs nothing, unless `heddle debug` has started the process. At a stop the
// whole simulation stands still. A process has one, for all its GPUs.
class Debugger {
 public:
  // Whether `heddle debug` has. Variables are then best seen with `simulation.optimise` off.
  static bool is_wanted();

  // Make it before the simulation starts. Destroy it after the end, but before the GPUs. Throws
  // ConfigError.
  explicit Debugger(GpuBase& gpu);
  ~Debugger();

  // A further GPU. Devices are numbered in this order.
  void add(GpuBase& gpu);

 private:
  friend class Host;
  // Null without a front end.
  debug::Core* core();

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle
