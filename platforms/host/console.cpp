#include "platforms/host/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace heddle {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{250};

void write_text(std::FILE* file, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), file);
}

}  // namespace

Console::Console(std::chrono::seconds quiet_start)
    : on_terminal_(isatty(STDERR_FILENO) != 0), next_progress_(Clock::now() + quiet_start) {}

void Console::print(heddle_log_kind kind, std::string_view text) {
  if (text.empty()) return;
  clear_progress();
  if (kind == HEDDLE_LOG_PRINTF) {
    write_text(stdout, text);
    inside_output_line_ = text.back() != '\n';
    return;
  }
  // What the kernel printed came first, and a program that is told of a fault often aborts.
  std::fflush(stdout);
  if (kind == HEDDLE_LOG_DIAGNOSTIC) {
    if (!inside_diagnostic_) write_text(stderr, "heddle: ");
    inside_diagnostic_ = text.back() != '\n';
  }
  write_text(stderr, text);
}

void Console::clear_progress() {
  if (progress_shown_) write_text(stderr, "\r\033[K");
  progress_shown_ = false;
}

void Console::kernel_progressed(const KernelStatistics& so_far) {
  if (!on_terminal_ || inside_output_line_ || Clock::now() < next_progress_) return;
  next_progress_ = Clock::now() + kProgressInterval;
  const uint64_t blocks = uint64_t{so_far.grid[0]} * so_far.grid[1] * so_far.grid[2];
  // Wrapping is off while the line is drawn, since a wrapped line could not be erased.
  write_text(
      stderr,
      fmt::format("\r\033[K\033[?7lheddle: launch {}, {} of {} blocks, {} cycles: {}\033[?7h",
                  ended_kernels_ + 1, so_far.finished_blocks, blocks, so_far.cycles, so_far.name));
  progress_shown_ = true;
}

void Console::kernel_ended(const KernelStatistics& total) {
  // A run of many short kernels makes progress only here.
  kernel_progressed(total);
  ++ended_kernels_;
}

}  // namespace heddle
