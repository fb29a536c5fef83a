#pragma once

#include <map>
#include <memory>

#include "ptx_frontend/listing.h"
#include "sc_models/machine/probes.h"

namespace heddle {

// The kernels that are running, so that an event needs to carry only a launch's number.
class Launches {
 public:
  explicit Launches(Probes& probes);

  Signal<KernelEvent> launched, progressed, ended;

  // Null once it has ended.
  const KernelEvent* find(uint64_t launch) const;
  const std::map<uint64_t, KernelEvent>& running() const { return running_; }
  // The cycles in which any kernel has run, as far as they have reported.
  uint64_t busy_cycles() const { return busy_cycles_; }
  bool has_seen(Mode mode) const { return has_seen_[static_cast<size_t>(mode)]; }

  struct Code {
    uint64_t id;  // From 1, in the order in which they were first asked for.
    ptx::Listing listing;
  };
  // It lasts as long as the kernel's module.
  const Code& code_of(const KernelEvent& kernel);

 private:
  void count_until(uint64_t cycle);

  std::map<uint64_t, KernelEvent> running_;
  uint64_t counted_until_ = 0;
  uint64_t busy_cycles_ = 0;
  std::array<bool, 2> has_seen_{};
  std::map<std::weak_ptr<const ptx::Code>, Code, std::owner_less<>> codes_;
  uint64_t code_count_ = 0;
  Subscriptions subscriptions_;
};

// As "(3,0,1)".
std::string block_name(uint64_t index, const ptx::Dim3& grid);

}  // namespace heddle
