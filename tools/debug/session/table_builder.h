#pragma once

#include "tools/debug/session/tables.h"

namespace heddle::debug {

constexpr Table::Column kCurrentColumn = {"current", " "};
constexpr Table::Column kKernelColumn = {"kernel", "Kernel"};
constexpr Table::Column kDeviceColumn = {"device", "Dev"};
constexpr Table::Column kSmColumn = {"sm", "SM"};
constexpr Table::Column kBlockColumn = {"blockIdx", "BlockIdx"};
constexpr Table::Column kThreadColumn = {"threadIdx", "ThreadIdx"};
constexpr Table::Column kStateColumn = {"state", "State"};
constexpr Table::Column kCountColumn = {"count", "Count"};

inline const char* mark(bool is_current) { return is_current ? "*" : " "; }

// Makes one table. Those of blocks and threads are in thread_tables.cpp.
class TableBuilder {
 public:
  TableBuilder(const std::string& filter, const TableRequest& request)
      : request_(request), snapshot_(request.snapshot), filter_(filter) {}

  Table devices();
  // Each GPU has one, which is numbered after it.
  Table contexts();
  Table sms();
  Table warps();
  Table lanes();
  Table kernels();
  // Only the host launches kernels, so a trace has one level and no kernel has children.
  Table launches(bool is_trace);
  Table blocks();
  Table threads();

 private:
  bool is_focus(Axis axis, uint64_t value) const;
  bool is_focus(const Coordinates& at, Axis first, Axis end) const;
  std::vector<size_t> chosen_devices();
  std::string sms_mask(const GpuState& gpu, const std::function<bool(const KernelState&)>& counts);
  void scope_hardware(std::initializer_list<Axis> current);
  // Returns a line for each kernel that has blocks which are not resident.
  std::string scope_software();
  static void add_row(Table& table, const Coordinates& at, Words cells);

  const TableRequest& request_;
  const Snapshot& snapshot_;
  Filter filter_;
};

}  // namespace heddle::debug
