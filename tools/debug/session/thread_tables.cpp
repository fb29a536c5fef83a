#include "tools/debug/session/table_builder.h"

namespace heddle::debug {

using std::to_string;

Table TableBuilder::blocks() {
  Table table = {
      "UncoalescedInfoCudaBlocks",
      "blocks",
      {kCurrentColumn, kKernelColumn, kBlockColumn, kStateColumn, kDeviceColumn, kSmColumn}};
  if (request_.coalesces) {
    table = {"CoalescedInfoCudaBlocks",
             "blocks",
             {kCurrentColumn,
              kKernelColumn,
              {"from", "BlockIdx"},
              {"to", "To BlockIdx"},
              kCountColumn,
              kStateColumn}};
  }
  table.note = scope_software();
  ThreadId last;
  uint64_t count = 0;
  for_each_thread(snapshot_, filter_, [&](const ResidentThread& thread) {
    const Coordinates& at = thread.coordinates;
    const bool follows = count > 0 && last.kernel == thread.id.kernel;
    if (follows && last.block == thread.id.block) return;
    const std::string block = triple(at, kBlock);
    if (!request_.coalesces) {
      add_row(table, at, {block, "running", to_string(at[kDevice]), to_string(at[kSm])});
    } else if (!follows || last.block + 1 != thread.id.block) {
      add_row(table, at, {block, "", "", "running"});
      count = 0;
    }
    last = thread.id;
    ++count;
    Words& cells = table.rows.back().cells;
    if (is_focus(at, kKernel, kThread)) cells[0] = mark(true);
    if (!request_.coalesces) return;
    cells[3] = block;
    cells[4] = to_string(count);
  });
  return table;
}

Table TableBuilder::threads() {
  constexpr Table::Column kPc = {"virtual_pc", "PC"};
  constexpr Table::Column kFile = {"filename", "Filename"};
  constexpr Table::Column kLine = {"line", "Line"};
  Table table = {"UncoalescedInfoCudaThreads",
                 "threads",
                 {kCurrentColumn,
                  kKernelColumn,
                  kBlockColumn,
                  kThreadColumn,
                  kPc,
                  kDeviceColumn,
                  kSmColumn,
                  {"warp", "Wp"},
                  {"lane", "Ln"},
                  kFile,
                  kLine}};
  if (request_.coalesces) {
    table = {"CoalescedInfoCudaThreads",
             "threads",
             {kCurrentColumn,
              kKernelColumn,
              {"from_blockIdx", "BlockIdx"},
              {"from_threadIdx", "ThreadIdx"},
              {"to_blockIdx", "To BlockIdx"},
              {"to_threadIdx", "ThreadIdx"},
              kCountColumn,
              kPc,
              kFile,
              kLine}};
  }
  table.note = scope_software();
  std::map<uint64_t, std::string> files;
  for (const auto& [pc, place] : snapshot_.places) files[pc] = real_path(place.file);
  std::array<uint64_t, 3> expected{};  // The kernel, the pc and the thread that extend the row.
  uint64_t count = 0;
  for_each_thread(snapshot_, filter_, [&](const ResidentThread& thread) {
    const Coordinates& at = thread.coordinates;
    const uint64_t pc = thread.path.pc;
    const uint64_t index = thread.id.block * volume(thread.kernel.block) + thread.id.thread;
    const auto line = [&] {
      return to_string(files[pc].empty() ? 0 : snapshot_.places.at(pc).line);
    };
    if (!request_.coalesces) {
      add_row(table, at,
              {triple(at, kBlock), triple(at, kThread), address_text(pc), to_string(at[kDevice]),
               to_string(at[kSm]), to_string(at[kWarp]), to_string(at[kLane]), files[pc], line()});
    } else if (count == 0 || expected != std::array{thread.id.kernel, pc, index}) {
      add_row(table, at,
              {triple(at, kBlock), triple(at, kThread), "", "", "", address_text(pc), files[pc],
               line()});
      count = 0;
    }
    expected = {thread.id.kernel, pc, index + 1};
    Words& cells = table.rows.back().cells;
    if (is_focus(at, kKernel, kDevice)) cells[0] = mark(true);
    if (!request_.coalesces) return;
    cells[4] = triple(at, kBlock);
    cells[5] = triple(at, kThread);
    cells[6] = to_string(++count);
  });
  return table;
}

std::string TableBuilder::scope_software() {
  const bool names_kernel = filter_.names(kGrid) || filter_.names(kDevice);
  names_kernel ? filter_.resolve(request_.focus, {}) : filter_.resolve(request_.focus, {kKernel});
  std::string note;
  for (const KernelState& kernel : snapshot_.kernels) {
    if (filter_.values[kKernel] != kAny &&
        filter_.values[kKernel] != static_cast<int64_t>(kernel.number))
      continue;
    uint64_t complete = 0;
    for (const auto& [first, end] : kernel.complete) complete += end - first;
    const uint64_t all = volume(kernel.grid);
    if (all == kernel.resident.size()) continue;
    note += fmt::format("Of kernel {}'s {} blocks, {} complete and {} not started.\n",
                        kernel.number, all, complete, all - complete - kernel.resident.size());
  }
  return note;
}

void TableBuilder::add_row(Table& table, const Coordinates& at, Words cells) {
  cells.insert(cells.begin(), {mark(false), to_string(at[kKernel])});
  table.rows.push_back({fmt::format("Kernel {}", at[kKernel]), std::move(cells)});
}

Table range_table(const Snapshot& snapshot, const std::vector<ThreadRange>& ranges) {
  Table table = {"",
                 "threads",
                 {kKernelColumn,
                  kBlockColumn,
                  {"", "To BlockIdx"},
                  kThreadColumn,
                  {"", "To ThreadIdx"},
                  kCountColumn}};
  for (const ThreadRange& range : ranges) {
    const KernelState* const kernel = find_kernel(snapshot, range.kernel);
    const uint32_t size = kernel != nullptr ? volume(kernel->block) : 0;
    const auto has = [&](uint32_t thread) {
      return thread < size && (range.lanes[thread / 32] >> thread % 32 & 1) != 0;
    };
    for (uint32_t first = 0; first < size; ++first) {
      if (!has(first)) continue;
      uint32_t last = first;
      while (has(last + 1)) ++last;
      table.rows.push_back(
          {"",
           {to_string(range.kernel), triple(range.first_block, kernel->grid),
            triple(range.end_block - 1, kernel->grid), triple(first, kernel->block),
            triple(last, kernel->block),
            to_string((range.end_block - range.first_block) * (last - first + 1))}});
      first = last;
    }
  }
  return table;
}

}  // namespace heddle::debug
