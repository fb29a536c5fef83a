#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "heddle/observer.h"
#include "heddle/registers.h"

namespace heddle {

// Prints the GPU's log and, on a terminal, the progress of a long run.
class Console : public GpuObserver {
 public:
  explicit Console(std::chrono::seconds quiet_start = std::chrono::seconds(2));

  void print(heddle_log_kind kind, std::string_view text);
  // Call this before anyone else may write to the terminal.
  void clear_progress();

  void kernel_progressed(const KernelStatistics& so_far) override;
  void kernel_ended(const KernelStatistics& total) override;

 private:
  using Clock = std::chrono::steady_clock;

  const bool on_terminal_;
  Clock::time_point next_progress_;
  uint64_t ended_kernels_ = 0;
  bool progress_shown_ = false;
  bool inside_diagnostic_ = false;  // The last record stopped short of its newline.
  bool inside_output_line_ = false;
};

}  // namespace heddle
