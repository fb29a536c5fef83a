// Too few warps on an SM, and too few SMs at work.
#include <fmt/core.h>

#include "tools/report/analysis/limiters.h"
#include "tools/report/analysis/lines.h"
#include "tools/report/text.h"

namespace heddle::report {
namespace {

constexpr double kLowOccupancy = 0.5;
constexpr double kFewBusySms = 0.5;

struct Cap {
  std::string name;
  std::string reason;
  std::string advice;
};

Cap cap_of(const Figures& figures) {
  const Shape& shape = figures.kernel.shape;
  const Occupancy& occupancy = figures.occupancy;
  if (occupancy.is_capped_by_grid() || shape.blocks() < figures.peaks.sms) {
    return {"too few blocks",
            fmt::format("the grid has {}, and the {} have room for {}",
                        counted(shape.blocks(), "block", "blocks"),
                        counted(figures.peaks.sms, "SM", "SMs"),
                        whole(occupancy.blocks * figures.peaks.sms)),
            "Launch more blocks, with less work for each thread, or run other kernels beside this "
            "one."};
  }
  const std::string room = "an SM has room for " + counted(occupancy.blocks, "block", "blocks");
  if (occupancy.resource == "registers") {
    return {"registers",
            fmt::format("with {} registers a thread, {}", whole(shape.registers), room),
            "Use fewer registers, as with __launch_bounds__ or -maxrregcount."};
  }
  if (occupancy.resource == "shared_memory") {
    return {
        "shared memory",
        fmt::format("with {} bytes of shared memory a block, {}", whole(shape.shared_bytes), room),
        "Use less shared memory in each block, or let more threads share it."};
  }
  return {"block size",
          fmt::format("with {} a block, {}", counted(shape.threads(), "thread", "threads"), room),
          "Choose a block size that fills the SM, such as 128 or 256 threads."};
}

Finding describe_low_occupancy(const Figures& figures, const char* summary, std::string evidence) {
  const Cap cap = cap_of(figures);
  return {"Low occupancy: " + cap.name,
          summary,
          {std::move(evidence), cap.reason,
           fmt::format("{} of the issue slots are used",
                       percent(figures.use_of(Resource::kIssue) * figures.busy_sms))},
          blame(figures.run, figures.kernel, cost(kCycles), "the warps' time"),
          cap.advice};
}

}  // namespace

std::string describe_cap(const Figures& figures) {
  if (figures.occupancy.offered >= 1) return "Nothing caps it: the blocks can fill the SMs.";
  const Cap cap = cap_of(figures);
  return fmt::format("Capped at {} by {}: {}.", percent(figures.occupancy.offered), cap.name,
                     cap.reason);
}

std::optional<Finding> find_idle_sms(const Figures& figures) {
  if (!(figures.busy_sms <= kFewBusySms)) return std::nullopt;
  const std::string busy =
      fmt::format("an SM has a block for {} of the time", percent(figures.busy_sms));
  if (figures.kernel.shape.blocks() < figures.peaks.sms)
    return describe_low_occupancy(figures, "The grid is too small to give every SM a block.", busy);
  return Finding{"Uneven blocks",
                 "A few blocks run on long after the rest have ended.",
                 {busy},
                 blame(figures.run, figures.kernel, cost(kCycles), "the warps' time"),
                 "Divide the work into more and more even blocks, or start the longest first."};
}

std::optional<Finding> find_low_occupancy(const Figures& figures) {
  if (!(figures.occupancy.offered < kLowOccupancy)) return std::nullopt;
  return describe_low_occupancy(
      figures, "An SM holds too few warps to have one ready while the others wait.",
      fmt::format("an SM holds {:.1f} warps of {}",
                  figures.occupancy.achieved * figures.peaks.warps_per_sm,
                  whole(figures.peaks.warps_per_sm)));
}

}  // namespace heddle::report
