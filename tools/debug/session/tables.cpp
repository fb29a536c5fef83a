#include <algorithm>
#include <bit>
#include <set>

#include "tools/debug/session/table_builder.h"

namespace heddle::debug {
namespace {

using std::to_string;

std::string mask_text(const std::set<int64_t>& bits, size_t digits) {
  if (!bits.empty()) digits = std::max<size_t>(digits, *bits.rbegin() / 4 + 1);
  std::string text(digits, '\0');
  for (const int64_t bit : bits) text[digits - 1 - bit / 4] |= 1 << bit % 4;
  for (char& digit : text) digit = "0123456789abcdef"[static_cast<uint8_t>(digit)];
  return text.insert(0, "0x");
}

// The first path that could run, or else the first.
const PathState& active_path(const WarpState& warp) {
  for (const PathState& path : warp.paths) {
    if (path.status == PathState::kActive) return path;
  }
  return warp.paths.front();
}

}  // namespace

Table TableBuilder::devices() {
  Table table = {"InfoCudaDevices",
                 "devices",
                 {kCurrentColumn,
                  kDeviceColumn,
                  {"pci_bus", "PCI Bus/Dev ID"},
                  {"name", "Name"},
                  {"description", "Description"},
                  {"sm_type", "SM Type"},
                  {"num_sms", "SMs"},
                  {"num_warps", "Warps/SM"},
                  {"num_lanes", "Lanes/Warp"},
                  {"num_regs", "Max Regs/Lane"},
                  {"active_sms_mask", "Active SMs Mask"}}};
  for (const size_t number : chosen_devices()) {
    const GpuState& gpu = snapshot_.gpus[number];
    const auto is_on_it = [&](const KernelState& kernel) { return kernel.gpu == number; };
    table.rows.push_back({"",
                          {mark(is_focus(kDevice, number)), to_string(number),
                           fmt::format("{:02x}:00.0", number + 1), gpu.name, "Heddle",
                           fmt::format("sm_{}", gpu.compute_capability), to_string(gpu.sms),
                           to_string(gpu.warps_per_sm), "32", "256", sms_mask(gpu, is_on_it)}});
  }
  return table;
}

Table TableBuilder::contexts() {
  Table table = {"InfoCudaContexts",
                 "contexts",
                 {kCurrentColumn, {"context", "Context"}, kDeviceColumn, kStateColumn}};
  for (const size_t number : chosen_devices()) {
    table.rows.push_back(
        {"",
         {mark(is_focus(kDevice, number)), address_text(number + 1), to_string(number), "active"}});
  }
  return table;
}

Table TableBuilder::sms() {
  Table table = {"InfoCudaSms",
                 "SMs",
                 {kCurrentColumn, kSmColumn, {"active_warps_mask", "Active Warps Mask"}}};
  filter_.resolve(request_.focus, {kDevice});
  std::map<std::pair<int64_t, int64_t>, std::set<int64_t>> warps;
  for_each_thread(snapshot_, filter_, [&](const ResidentThread& thread) {
    warps[{thread.coordinates[kDevice], thread.coordinates[kSm]}].insert(thread.warp.slot);
  });
  for (const auto& [where, slots] : warps) {
    const auto [device, sm] = where;
    table.rows.push_back({fmt::format("Device {}", device),
                          {mark(is_focus(kDevice, device) && is_focus(kSm, sm)), to_string(sm),
                           mask_text(slots, 16)}});
  }
  return table;
}

Table TableBuilder::warps() {
  Table table = {"InfoCudaWarps",
                 "Warps",
                 {kCurrentColumn,
                  {"warp", "Wp"},
                  {"active_lanes_mask", "Active Lanes Mask"},
                  {"divergent_lanes_mask", "Divergent Lanes Mask"},
                  {"active_physical_pc", "Active PC"},
                  kKernelColumn,
                  kBlockColumn,
                  {"threadIdx", "First Active ThreadIdx"}}};
  scope_hardware({kDevice, kSm});
  std::map<std::array<int64_t, 3>, Table::Row> rows;
  for_each_thread(snapshot_, filter_, [&](const ResidentThread& thread) {
    const Coordinates& at = thread.coordinates;
    const auto [entry, is_new] = rows.try_emplace({at[kDevice], at[kSm], at[kWarp]});
    if (!is_new) return;
    const PathState& active = active_path(thread.warp);
    uint32_t others = 0;
    for (const PathState& path : thread.warp.paths) others |= path.lanes & ~active.lanes;
    const uint32_t first = thread.id.thread / 32 * 32 + std::countr_zero(active.lanes);
    entry->second = {fmt::format("Device {} SM {}", at[kDevice], at[kSm]),
                     {mark(is_focus(at, kDevice, kLane)), to_string(at[kWarp]),
                      fmt::format("0x{:08x}", active.lanes), fmt::format("0x{:08x}", others),
                      address_text(active.pc), to_string(at[kKernel]), triple(at, kBlock),
                      triple(first, thread.kernel.block)}};
  });
  for (auto& [where, row] : rows) table.rows.push_back(std::move(row));
  return table;
}

Table TableBuilder::lanes() {
  Table table = {"InfoCudaLanes",
                 "Lanes",
                 {kCurrentColumn,
                  {"lane", "Ln"},
                  {"state", "State", 0},
                  {"physical_pc", "PC", 0},
                  kThreadColumn,
                  {"exception", "Exception", 0}}};
  scope_hardware({kDevice, kSm, kWarp});
  for_each_thread(snapshot_, filter_, [&](const ResidentThread& thread) {
    const Coordinates& at = thread.coordinates;
    const bool is_current = is_focus(at, kDevice, kAxisCount);
    table.rows.push_back({fmt::format("Device {} SM {} Warp {}", at[kDevice], at[kSm], at[kWarp]),
                          {mark(is_current), to_string(at[kLane]),
                           &thread.path == &active_path(thread.warp) ? "active" : "divergent",
                           address_text(thread.path.pc), triple(at, kThread),
                           at == request_.faulted ? request_.exception : "None"}});
  });
  return table;
}

Table TableBuilder::kernels() {
  Table table = {"InfoCudaKernels",
                 "kernels",
                 {kCurrentColumn,
                  kKernelColumn,
                  {"parent", "Parent"},
                  kDeviceColumn,
                  {"grid", "Grid"},
                  {"status", "Status"},
                  {"sms_mask", "SMs Mask"},
                  {"gridDim", "GridDim"},
                  {"blockDim", "BlockDim"},
                  {"invocation", "Invocation", -1}}};
  for (const KernelState& kernel : snapshot_.kernels) {
    const auto is_it = [&](const KernelState& other) { return &other == &kernel; };
    table.rows.push_back(
        {"",
         {mark(is_focus(kKernel, kernel.number)), to_string(kernel.number), "-",
          to_string(kernel.gpu), to_string(kernel.grid_number), "Active",
          sms_mask(snapshot_.gpus.at(kernel.gpu), is_it), triple(kernel.grid), triple(kernel.block),
          fmt::format("{}({})", kernel.name, kernel.arguments)}});
  }
  return table;
}

Table TableBuilder::launches(bool is_trace) {
  Table table = kernels();
  table.name = is_trace ? "InfoCudaLaunchTrace" : "InfoCudaLaunchChildren";
  filter_.resolve(request_.focus, {kKernel});
  std::erase_if(table.rows, [&](const Table::Row& row) {
    return !is_trace || row.cells[1] != to_string(filter_.values[kKernel]);
  });
  const auto reshape = [&](auto& cells, auto level) {
    for (const size_t dropped : {6, 2}) cells.erase(cells.begin() + dropped);
    if (is_trace) cells.insert(cells.begin() + 1, level);
  };
  reshape(table.columns, Table::Column{"level", "Lvl", -1});
  for (Table::Row& row : table.rows) reshape(row.cells, "#0");
  return table;
}

bool TableBuilder::is_focus(Axis axis, uint64_t value) const {
  return request_.focus && (*request_.focus)[axis] == static_cast<int64_t>(value);
}

bool TableBuilder::is_focus(const Coordinates& at, Axis first, Axis end) const {
  return request_.focus && std::equal(&at[first], at.data() + end, &(*request_.focus)[first]);
}

std::vector<size_t> TableBuilder::chosen_devices() {
  filter_.resolve(request_.focus, {});
  std::vector<size_t> numbers;
  for (int64_t number = 0; number < std::ssize(snapshot_.gpus); ++number) {
    if (filter_.values[kDevice] == kAny || filter_.values[kDevice] == number)
      numbers.push_back(number);
  }
  return numbers;
}

std::string TableBuilder::sms_mask(const GpuState& gpu,
                                   const std::function<bool(const KernelState&)>& counts) {
  std::set<int64_t> sms;
  for (const KernelState& kernel : snapshot_.kernels) {
    if (!counts(kernel)) continue;
    for (const ResidentBlock& block : kernel.resident) sms.insert(block.sm);
  }
  return mask_text(sms, (gpu.sms + 31) / 32 * 8);
}

void TableBuilder::scope_hardware(std::initializer_list<Axis> current) {
  filter_.names_software() ? filter_.resolve(request_.focus, {kKernel})
                           : filter_.resolve(request_.focus, current);
}

const Words& table_names() {
  static const Words kNames = {"devices", "sms",     "warps",    "lanes",        "kernels",
                               "blocks",  "threads", "contexts", "launch trace", "launch children"};
  return kNames;
}

Table make_table(const std::string& name, const std::string& filter, const TableRequest& request) {
  TableBuilder builder(filter, request);
  if (name == "devices") return builder.devices();
  if (name == "sms") return builder.sms();
  if (name == "warps") return builder.warps();
  if (name == "lanes") return builder.lanes();
  if (name == "kernels") return builder.kernels();
  if (name == "blocks") return builder.blocks();
  if (name == "threads") return builder.threads();
  if (name == "contexts") return builder.contexts();
  if (name == "launch trace" || name == "launch children")
    return builder.launches(name == "launch trace");
  fail("Heddle has no table of CUDA {}.", name);
}

}  // namespace heddle::debug
