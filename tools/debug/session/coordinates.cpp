#include "tools/debug/session/coordinates.h"

#include <algorithm>

namespace heddle::debug {
namespace {

constexpr std::pair<const char*, Axis> kAxes[] = {
    {"kernel", kKernel}, {"grid", kGrid}, {"block", kBlock}, {"thread", kThread},
    {"device", kDevice}, {"sm", kSm},     {"warp", kWarp},   {"lane", kLane}};

size_t width_of(Axis axis) { return axis == kBlock || axis == kThread ? 3 : 1; }

std::optional<Axis> axis_named(const std::string& word) {
  for (const auto& [name, axis] : kAxes) {
    if (word == name) return axis;
  }
  return std::nullopt;
}

std::optional<int64_t> value_named(const std::string& word) {
  if (word == "current") return kCurrent;
  if (word == "all" || word == "any") return kAny;
  const std::optional<uint64_t> number = as_number(word);
  if (!number || *number > INT64_MAX) return std::nullopt;
  return *number;
}

void place(Coordinates& coordinates, Axis axis, uint64_t index, const ptx::Dim3& shape) {
  coordinates[axis] = index % shape[0];
  coordinates[axis + 1] = index / shape[0] % shape[1];
  coordinates[axis + 2] = index / shape[0] / shape[1];
}

Coordinates coordinates_of(const KernelState& kernel, uint64_t block, uint32_t thread) {
  Coordinates coordinates{};
  coordinates[kKernel] = kernel.number;
  coordinates[kGrid] = kernel.grid_number;
  place(coordinates, kBlock, block, kernel.grid);
  place(coordinates, kThread, thread, kernel.block);
  coordinates[kDevice] = kernel.gpu;
  coordinates[kSm] = coordinates[kWarp] = kAny;
  coordinates[kLane] = thread % 32;
  return coordinates;
}

const PathState* path_of(const WarpState& warp, uint32_t lane) {
  for (const PathState& path : warp.paths) {
    if ((path.lanes >> lane & 1) != 0) return &path;
  }
  return nullptr;
}

bool matches_kernel(const Filter& filter, const KernelState& kernel) {
  const Coordinates first = coordinates_of(kernel, 0, 0);
  return filter.matches(first, kKernel, kBlock) && filter.matches(first, kDevice, kSm);
}

// The thread with the filter's numbers, and the focus's where it has none.
std::optional<ThreadId> exact_thread(const KernelState& kernel, const Filter& filter,
                                     const Coordinates& focus) {
  uint64_t indices[2] = {};
  for (const Axis axis : {kBlock, kThread}) {
    const ptx::Dim3& shape = axis == kBlock ? kernel.grid : kernel.block;
    uint64_t& index = indices[axis == kThread];
    for (size_t i = 3; i-- > 0;) {
      const int64_t given = filter.values[axis + i];
      if (given >= shape[i]) return std::nullopt;
      index = index * shape[i] +
              (given >= 0 ? given : std::min<int64_t>(focus[axis + i], shape[i] - 1));
    }
  }
  return ThreadId{kernel.number, indices[0], static_cast<uint32_t>(indices[1])};
}

void add_blocks(const KernelState& kernel, const Filter& filter, std::vector<ThreadRange>& ranges) {
  constexpr size_t kMostRanges = 1 << 20;
  ThreadRange range{kernel.number};
  for (uint32_t thread = 0; thread < volume(kernel.block); ++thread) {
    if (filter.matches(coordinates_of(kernel, 0, thread), kThread, kDevice))
      range.lanes[thread / 32] |= 1U << thread % 32;
  }
  uint64_t first[3], end[3];
  for (size_t i = 0; i < 3; ++i) {
    const int64_t given = filter.values[kBlock + i];
    if (given >= kernel.grid[i] || range.lanes == BlockLanes{}) return;
    first[i] = std::max<int64_t>(given, 0);
    end[i] = given < 0 ? kernel.grid[i] : given + 1;
  }
  const bool has_whole_rows = end[0] - first[0] == kernel.grid[0];
  if (!has_whole_rows && (end[2] - first[2]) * (end[1] - first[1]) > kMostRanges)
    fail("That filter matches more than {} separate runs of blocks.", kMostRanges);
  for (uint64_t z = first[2]; z < end[2]; ++z) {
    for (uint64_t y = first[1]; y < (has_whole_rows ? first[1] + 1 : end[1]); ++y) {
      range.first_block = (z * kernel.grid[1] + y) * kernel.grid[0] + first[0];
      range.end_block =
          range.first_block + (end[0] - first[0]) * (has_whole_rows ? end[1] - first[1] : 1);
      ranges.push_back(range);
    }
  }
}

}  // namespace

Filter::Filter(const std::string& text) {
  values.fill(kOmitted);
  std::string spaced;
  for (const char c : lower_case(text))
    spaced += c == ',' ? " , " : std::string(1, c == '(' || c == ')' ? ' ' : c);
  const Words words = words_of(spaced);
  const auto refusal = [&] { return Error(fmt::format("Incorrect filter: '{}'.", trimmed(text))); };
  for (size_t at = 0; at < words.size();) {
    const std::optional<Axis> axis = axis_named(words[at++]);
    if (!axis || names(*axis)) throw refusal();
    if (at == words.size() || axis_named(words[at])) {
      asked.push_back(*axis);
      continue;
    }
    for (size_t i = 0;; ++i, ++at) {
      const auto value = at < words.size() ? value_named(words[at++]) : std::nullopt;
      if (!value || i == width_of(*axis)) throw refusal();
      values[*axis + i] = *value;
      if (at < words.size() && words[at] == ",") continue;
      if (i == 0 && values[*axis] < 0) std::fill_n(&values[*axis], width_of(*axis), values[*axis]);
      break;
    }
  }
}

void Filter::resolve(const std::optional<Coordinates>& focus, std::initializer_list<Axis> current) {
  if (!asked.empty()) throw Error("Incorrect filter: each name needs a value.");
  for (const Axis axis : current) {
    if (!names(axis)) values[axis] = kCurrent;
  }
  for (size_t i = 0; i < kAxisCount; ++i) {
    if (values[i] < 0) values[i] = values[i] == kCurrent && focus ? (*focus)[i] : kAny;
  }
}

bool Filter::matches(const Coordinates& coordinates, size_t first, size_t end) const {
  for (size_t i = first; i < end; ++i) {
    if (values[i] >= 0 && values[i] != coordinates[i]) return false;
  }
  return true;
}

void for_each_thread(const Snapshot& snapshot, const Filter& filter,
                     const std::function<void(const ResidentThread&)>& visit) {
  for (const KernelState& kernel : snapshot.kernels) {
    for (const ResidentBlock& block : kernel.resident) {
      if (!filter.matches(coordinates_of(kernel, block.number, 0), kKernel, kThread)) continue;
      for (uint32_t thread = 0; thread < 32 * block.warps.size(); ++thread) {
        const WarpState& warp = block.warps[thread / 32];
        const PathState* const path = path_of(warp, thread % 32);
        if (path == nullptr) continue;
        Coordinates coordinates = coordinates_of(kernel, block.number, thread);
        coordinates[kSm] = block.sm;
        coordinates[kWarp] = warp.slot;
        if (filter.matches(coordinates))
          visit({kernel, warp, *path, {kernel.number, block.number, thread}, coordinates});
      }
    }
  }
}

const KernelState* find_kernel(const Snapshot& snapshot, uint64_t number) {
  for (const KernelState& kernel : snapshot.kernels) {
    if (kernel.number == number) return &kernel;
  }
  return nullptr;
}

std::optional<Coordinates> locate(const Snapshot& snapshot, const ThreadId& thread) {
  const KernelState* const kernel = find_kernel(snapshot, thread.kernel);
  if (kernel == nullptr || thread.block >= volume(kernel->grid) ||
      thread.thread >= volume(kernel->block)) {
    return std::nullopt;
  }
  Coordinates coordinates = coordinates_of(*kernel, thread.block, thread.thread);
  for (const ResidentBlock& block : kernel->resident) {
    if (block.number != thread.block) continue;
    const size_t warp = thread.thread / 32;
    if (warp >= block.warps.size() || path_of(block.warps[warp], thread.thread % 32) == nullptr)
      return std::nullopt;
    coordinates[kSm] = block.sm;
    coordinates[kWarp] = block.warps[warp].slot;
  }
  for (const auto& [first, end] : kernel->complete) {
    if (thread.block >= first && thread.block < end) return std::nullopt;
  }
  return coordinates;
}

ThreadId choose_thread(const Snapshot& snapshot, Filter filter,
                       const std::optional<Coordinates>& focus) {
  const bool by_hardware = filter.names_hardware();
  if (by_hardware || filter.names(kKernel) || filter.names(kGrid) || filter.names(kDevice)) {
    filter.resolve(focus, {});
  } else {
    filter.resolve(focus, {kKernel});
  }
  const Coordinates from = focus.value_or(Coordinates{});
  for (const KernelState& kernel : snapshot.kernels) {
    if (by_hardware || !matches_kernel(filter, kernel)) continue;
    const std::optional<ThreadId> thread = exact_thread(kernel, filter, from);
    if (thread && locate(snapshot, *thread)) return *thread;
  }

  using Distance = std::array<int64_t, 7>;
  constexpr Distance kSoftware = {kKernel,     kBlock + 2,  kBlock + 1, kBlock,
                                  kThread + 2, kThread + 1, kThread};
  constexpr Distance kHardware = {kDevice, kSm, kWarp, kLane};
  std::optional<std::pair<Distance, ThreadId>> best;
  for_each_thread(snapshot, filter, [&](const ResidentThread& thread) {
    Distance distance = by_hardware ? kHardware : kSoftware;
    for (int64_t& axis : distance) axis = std::abs(thread.coordinates[axis] - from[axis]);
    if (!best || distance < best->first) best = {distance, thread.id};
  });
  if (!best) throw Error("Invalid coordinates requested. CUDA focus unchanged.");
  return best->second;
}

std::vector<ThreadRange> choose_threads(const Snapshot& snapshot, const std::string& text,
                                        const std::optional<Coordinates>& focus) {
  if (text.empty() && !focus) throw Error("Focus is not set on any active CUDA kernel.");
  Filter filter(text.empty() ? "block current" : text == "all" ? "kernel all" : text);
  const bool by_hardware = filter.names_hardware();
  const bool names_kernel = filter.names(kKernel) || filter.names(kGrid) || filter.names(kDevice);
  if (filter.names(kWarp) && !filter.names(kSm) && !filter.names(kBlock))
    filter.values[kSm] = kCurrent;
  names_kernel ? filter.resolve(focus, {}) : filter.resolve(focus, {kKernel});

  std::vector<ThreadRange> ranges;
  if (by_hardware) {
    for_each_thread(snapshot, filter, [&](const ResidentThread& thread) {
      const auto [kernel, block, index] = thread.id;
      if (ranges.empty() || ranges.back().kernel != kernel || ranges.back().first_block != block)
        ranges.push_back({kernel, block, block + 1});
      ranges.back().lanes[index / 32] |= 1U << index % 32;
    });
  }
  for (const KernelState& kernel : snapshot.kernels) {
    if (by_hardware || !matches_kernel(filter, kernel)) continue;
    add_blocks(kernel, filter, ranges);
    if (!text.empty() || !focus) continue;
    const size_t warp = exact_thread(kernel, filter, *focus).value_or(ThreadId()).thread / 32;
    const uint32_t lanes = std::exchange(ranges.back().lanes, {})[warp];
    ranges.back().lanes[warp] = lanes;
  }
  if (ranges.empty()) throw Error("No CUDA threads match.");
  return ranges;
}

uint64_t volume(const ptx::Dim3& shape) { return uint64_t{shape[0]} * shape[1] * shape[2]; }

std::string triple(const ptx::Dim3& shape) {
  return fmt::format("({},{},{})", shape[0], shape[1], shape[2]);
}

std::string triple(const Coordinates& coordinates, Axis axis) {
  return fmt::format("({},{},{})", coordinates[axis], coordinates[axis + 1], coordinates[axis + 2]);
}

std::string triple(uint64_t index, const ptx::Dim3& shape) {
  Coordinates coordinates{};
  place(coordinates, kBlock, index, shape);
  return triple(coordinates, kBlock);
}

std::string coordinates_text(const Coordinates& coordinates, const std::vector<Axis>& axes) {
  Words parts;
  for (const auto& [name, axis] : kAxes) {
    if (!axes.empty() && std::find(axes.begin(), axes.end(), axis) == axes.end()) continue;
    if (coordinates[axis] == kAny) {
      parts.emplace_back("not started");
      break;
    }
    parts.push_back(width_of(axis) == 3 ? fmt::format("{} {}", name, triple(coordinates, axis))
                                        : fmt::format("{} {}", name, coordinates[axis]));
  }
  return joined(parts, ", ");
}

Field focus_field(const Coordinates& coordinates) {
  const auto text = [&](Axis axis) { return std::to_string(coordinates[axis]); };
  return Field::tuple("CudaFocus", {{"device", text(kDevice)},
                                    {"sm", text(kSm)},
                                    {"warp", text(kWarp)},
                                    {"lane", text(kLane)},
                                    {"kernel", text(kKernel)},
                                    {"grid", text(kGrid)},
                                    {"blockIdx", triple(coordinates, kBlock)},
                                    {"threadIdx", triple(coordinates, kThread)}});
}

}  // namespace heddle::debug
