// cuda-gdb's names for a device thread, and its filters over them.
#pragma once

#include <functional>

#include "sc_models/debugger/snapshot.h"
#include "tools/debug/record.h"

namespace heddle::debug {

// Blocks and threads take three places each.
enum Axis : uint8_t {
  kKernel,
  kGrid,
  kBlock,
  kThread = kBlock + 3,
  kDevice = kThread + 3,
  kSm,
  kWarp,
  kLane,
  kAxisCount,
};

constexpr int64_t kAny = -1;  // Also the SM and the warp of a thread that has not started.
constexpr int64_t kCurrent = -2;
constexpr int64_t kOmitted = -3;

using Coordinates = std::array<int64_t, kAxisCount>;

struct Filter {
  // As in "block (1,0,0) thread 3". Throws Error.
  explicit Filter(const std::string& text);

  bool names(Axis axis) const { return values[axis] != kOmitted; }
  bool names_hardware() const { return names(kSm) || names(kWarp) || names(kLane); }
  bool names_software() const { return names(kBlock) || names(kThread); }
  // Leaves only numbers and kAny. Without a focus, "current" is any.
  void resolve(const std::optional<Coordinates>& focus, std::initializer_list<Axis> current);
  bool matches(const Coordinates& coordinates, size_t first = 0, size_t end = kAxisCount) const;

  Coordinates values;
  std::vector<Axis> asked;  // Names without a value.
};

struct ResidentThread {
  const KernelState& kernel;
  const WarpState& warp;
  const PathState& path;
  ThreadId id;
  Coordinates coordinates;
};

// In the order of kernels, blocks and threads. The filter must be resolved.
void for_each_thread(const Snapshot& snapshot, const Filter& filter,
                     const std::function<void(const ResidentThread&)>& visit);
const KernelState* find_kernel(const Snapshot& snapshot, uint64_t number);
// Of a thread that is resident or has not started.
std::optional<Coordinates> locate(const Snapshot& snapshot, const ThreadId& thread);
// The match that is nearest to the focus. Throws Error.
ThreadId choose_thread(const Snapshot& snapshot, Filter filter,
                       const std::optional<Coordinates>& focus);
// For `cuda freeze` and its like. No text means the focused warp. Throws Error.
std::vector<ThreadRange> choose_threads(const Snapshot& snapshot, const std::string& text,
                                        const std::optional<Coordinates>& focus);

uint64_t volume(const ptx::Dim3& shape);
// "(x,y,z)"
std::string triple(const ptx::Dim3& shape);
std::string triple(const Coordinates& coordinates, Axis axis);
std::string triple(uint64_t index, const ptx::Dim3& shape);
// "kernel 0, grid 1, ...", with all axes if none is given.
std::string coordinates_text(const Coordinates& coordinates, const std::vector<Axis>& axes = {});
Field focus_field(const Coordinates& coordinates);

}  // namespace heddle::debug
