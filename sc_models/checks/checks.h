#pragma once

#include <memory>

#include "sc_models/checks/findings.h"
#include "sc_models/checks/selection.h"
#include "sc_models/machine/probes.h"

namespace heddle::checks {

class CheckedLaunch;
struct CheckedKernel;

// Follows one GPU's probes, and puts the chosen checks on each launch.
class Checks {
 public:
  Checks(Probes& probes, Selection selection, ptx::VectorTarget target, Findings::Printer print);
  ~Checks();

  uint64_t findings() const { return findings_.count(); }
  void summarise();

 private:
  struct Known {
    std::weak_ptr<const ptx::Code> code;
    std::shared_ptr<const CheckedKernel> checked;
  };

  void note(const AllocationEvent& event);
  void start(const KernelEvent& event);
  void end(const KernelEvent& event);
  void warn_of_leaks();
  std::shared_ptr<const CheckedKernel> study(const ptx::Kernel& kernel);

  Probes& probes_;
  const Selection selection_;
  const ptx::VectorTarget target_;
  Findings findings_;
  Allocations allocations_;
  std::map<const ptx::Code*, Known> kernels_;
  std::map<const ptx::Grid*, std::unique_ptr<CheckedLaunch>> launches_;
  uint64_t latest_launch_ = 0;
  std::string latest_kernel_;
  bool has_faulted_ = false;  // Then the program cannot free anything.
  Subscriptions subscriptions_;
};

}  // namespace heddle::checks
