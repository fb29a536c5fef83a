// The table's columns. A cell is a number, which sorts as the column should, until it is shown.
#pragma once

#include <string_view>

#include "sc_models/debugger/snapshot.h"

namespace heddle::debug::window {

enum Column : uint8_t {
  kFlag,
  kCurrent,
  kFrozen,
  kCount,
  kLine,
  kAddress,
  kLocation,
  kStatus,
  kKernel,
  kBlock,
  kFirstThread,
  kSm,
  kWarp,
  kColumns,
};

// As the page names them.
constexpr std::array<std::string_view, kColumns> kColumnNames = {
    "flag",   "current", "frozen", "count",  "line", "address", "location",
    "status", "kernel",  "block",  "thread", "sm",   "warp"};

enum Status : uint8_t { kActive, kDiverged, kBlocked, kNotStarted, kComplete };

using Cells = std::array<uint64_t, kColumns>;
constexpr uint64_t kMarked = 0;  // In the first three columns.
constexpr uint64_t kBlank = UINT64_MAX;

inline uint64_t volume(const ptx::Dim3& size) { return uint64_t{size[0]} * size[1] * size[2]; }
// As in "(3,1,0)".
std::string coordinates(uint64_t index, const ptx::Dim3& size);
// The inverse, as people type it: brackets, and zeros at the end, may be left out. `what` is
// "block" or "thread". Throws Error.
uint64_t index_of(const std::string& text, const ptx::Dim3& size, std::string_view what);

// Throws Error if it is not running.
const KernelState& kernel_in(const Snapshot& snapshot, uint64_t number);

class CellCodes {
 public:
  explicit CellCodes(const Snapshot& snapshot);

  // Sets the line, address and location.
  void place(Cells& cells, uint64_t pc) const;
  uint64_t first_thread(const ThreadId& thread) const;
  std::string text(const Cells& cells, Column column) const;

 private:
  const Snapshot& snapshot_;
  // Both are sorted, and a cell is an index.
  std::vector<std::pair<std::string, uint32_t>> lines_;
  std::vector<std::string> functions_;
  std::map<uint64_t, std::pair<uint64_t, uint64_t>> line_and_function_by_pc_;
};

}  // namespace heddle::debug::window
