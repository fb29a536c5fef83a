#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "tools/report/json.h"
#include "tools/report/run.h"

namespace heddle::report {

// Gathers launches and samples into a Run of bounded size.
class RunBuilder {
 public:
  static constexpr size_t kMaxKernels = 1024;
  static constexpr size_t kMaxPoints = 128;

  explicit RunBuilder(Run& run) : run_(run) {}

  // Counts a launch, and returns the position of its kernel in the run.
  size_t add_launch(const Field& record);
  void end_launch(Kernel& kernel, const Shape& shape, double start, double cycles);
  void add_sample(Activity& activity, const Interval& sample, const Latency& latency);
  Counts read_counters(const Field& counters);

  // Whether there is still memory for this much detail. If not, the run notes the loss.
  bool reserve(size_t bytes);

 private:
  void add_point(Activity& activity, const Interval& sample);
  void add_distributions(Distributions& sums, const Distributions& more);

  Run& run_;
  std::map<std::pair<std::string, bool>, size_t> positions_;
  std::set<std::string> counter_names_;
  size_t free_bytes_ = size_t{512} << 20;
};

// What `launch` records and the entries of a statistics file both have.
Shape read_shape(const Field& record);
// Likewise for `kernel` records. Returns the cycles.
double add_result(Kernel& kernel, const Field& record);

}  // namespace heddle::report
