#pragma once

#include <fmt/core.h>

#include <set>

#include "sc_models/observers/trace/selection.h"
#include "sc_models/observers/watched_gpu.h"

namespace heddle {

// Filters and stamps the lines of all streams.
class Trace final : public Writer {
 public:
  struct Stamp {
    uint64_t cycle;
    Stream stream;
    Place place;
    uint64_t launch = 0;               // Without one, it belongs to whichever kernels are running.
    const Request* request = nullptr;  // The filters go by its SM, partition and launch.
  };

  explicit Trace(WatchedGpu& watched);

  bool wants(const Stamp& stamp) const;
  void write(const Stamp& stamp, std::string_view text);

  template <class... Values>
  void print(const Stamp& stamp, fmt::format_string<Values...> format, Values&&... values) {
    if (wants(stamp)) write(stamp, fmt::format(format, std::forward<Values>(values)...));
  }

  void dump_state();
  bool has_missed_all_kernels() const { return !selection.kernels.empty() && !has_selected_; }
  void finish() override { file_.close(); }

  WatchedGpu& gpu;
  TraceSelection selection;

 private:
  // Each subscribes to what its streams need.
  void add_liveness();
  void add_commands();
  void add_warp_streams();
  void add_request_streams();
  void add_dumps();

  OutputStream file_;
  std::set<uint64_t> selected_launches_;  // Those that are running.
  bool has_selected_ = false;
  Subscriptions subscriptions_;
};

}  // namespace heddle
