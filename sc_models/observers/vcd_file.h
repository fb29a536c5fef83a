#pragma once

#include <queue>
#include <vector>

#include "sc_models/observers/output_file.h"

namespace heddle {

// A value change dump (IEEE 1364) of 32-bit integers, in picoseconds. Changes may come out of
// order, and are held back until their time is settled.
class VcdFile {
 public:
  using Variable = uint32_t;

  VcdFile(const std::string& path, const OutputStream::FailureHandler& on_failure);

  // The declarations come first, and every variable starts at 0.
  void open_scope(const std::string& name);
  Variable declare(const std::string& name);
  void close_scope();
  void end_declarations();

  void set(uint64_t time, Variable variable, uint64_t value);
  void add(uint64_t time, Variable variable, int64_t amount);
  // Nothing will change before this time any more.
  void settle(uint64_t time);
  void close();

 private:
  struct Change {
    uint64_t time;
    uint64_t order;
    Variable variable;
    uint32_t value;
    bool is_relative;

    bool operator>(const Change& other) const {
      return time != other.time ? time > other.time : order > other.order;
    }
  };

  void hold(const Change& change);
  void write_earliest();

  OutputStream file_;
  std::vector<uint32_t> values_;
  std::priority_queue<Change, std::vector<Change>, std::greater<>> held_;
  uint64_t change_count_ = 0;
  uint64_t written_time_ = 0;
};

}  // namespace heddle
