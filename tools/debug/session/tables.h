// The tables of `info cuda` and -cuda-info-*.
#pragma once

#include "tools/debug/session/coordinates.h"

namespace heddle::debug {

struct Table {
  struct Column {
    const char* name;
    const char* heading;
    int alignment = 1;  // MI's: right, centre (0) or left (-1).
  };

  struct Row {
    std::string group;  // The console's heading above it.
    Words cells;
  };

  std::string text() const;
  Field field() const;

  std::string name;     // MI's, without "Table".
  std::string subject;  // As in "No CUDA kernels."
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::string note;  // For the console.
};

struct TableRequest {
  const Snapshot& snapshot;
  std::optional<Coordinates> focus;
  bool coalesces = true;
  std::optional<Coordinates> faulted;
  std::string exception;  // That thread's.
};

// As the console spells them.
const Words& table_names();
// Throws Error.
Table make_table(const std::string& name, const std::string& filter, const TableRequest& request);
// For `info cuda frozen` and `flagged`.
Table range_table(const Snapshot& snapshot, const std::vector<ThreadRange>& ranges);

}  // namespace heddle::debug
