#pragma once

#include <memory>
#include <optional>

#include "sc_models/observers/launches.h"
#include "sc_models/observers/line_costs.h"
#include "sc_models/observers/output_file.h"
#include "sc_models/observers/residency.h"
#include "sc_models/observers/sampler.h"

namespace heddle {

// A GPU as its observers see it, with no SystemC, and the instruments that they share. An
// instrument is made when it is first asked for. Ask before subscribing to `launches`, so that it
// hears of each kernel first.
struct WatchedGpu {
  const GpuConfig& config;
  Probes& probes;
  const MonitorOptions options;
  const std::string name;
  const std::function<uint64_t()> now;
  // Only for cycles since the clock's rate last changed.
  const std::function<uint64_t(uint64_t cycle)> picoseconds_at;
  const OutputStream::FailureHandler on_failure;

  Launches launches{probes};
  std::optional<Sampler> made_sampler;
  std::optional<Residency> made_residency;
  std::optional<LineCosts> made_line_costs;

  Sampler& sampler() {
    if (!made_sampler) made_sampler.emplace(probes, launches, config, options.interval);
    return *made_sampler;
  }
  Residency& residency() {
    if (!made_residency) made_residency.emplace(probes, launches, config);
    return *made_residency;
  }
  LineCosts& line_costs() {
    if (!made_line_costs) made_line_costs.emplace(probes, launches, config);
    return *made_line_costs;
  }
};

// Writes one kind of result.
class Writer {
 public:
  virtual ~Writer() = default;
  virtual void finish() = 0;
};

std::unique_ptr<Writer> make_profile(WatchedGpu& gpu);
std::unique_ptr<Writer> make_timeline(WatchedGpu& gpu);
std::unique_ptr<Writer> make_vcd(WatchedGpu& gpu);
std::unique_ptr<Writer> make_gpgpusim_stats(WatchedGpu& gpu);
std::unique_ptr<Writer> make_aerialvision_log(WatchedGpu& gpu);
std::unique_ptr<Writer> make_aerialvision_lines(WatchedGpu& gpu);

}  // namespace heddle
