#pragma once

#include <cstdint>
#include <map>

#include "tools/report/read/run_builder.h"

namespace heddle::report {

// Takes a profile's records, as docs/profile-format.md defines them. Throws BadRecord.
class ProfileReader {
 public:
  explicit ProfileReader(Run& run) : run_(run), builder_(run) {}

  void read(const Field& record);
  // Ends the launches whose `kernel` record never came.
  void finish();

 private:
  struct Launch {
    size_t kernel = 0;
    Shape shape;
    double start = 0;
    uint64_t code = 0;  // 0 if it has none, or if that was not kept.
    Counts sampled;     // Stands in for the `kernel` record.
  };

  void read_source(const Field& record);
  void read_code(const Field& record);
  void read_launch(const Field& record);
  void read_sample(const Field& record);
  void read_lines(const Field& record);
  void read_kernel(const Field& record);
  std::map<uint64_t, Launch>::iterator find_launch(const Field& record);

  Run& run_;
  RunBuilder builder_;
  std::map<uint64_t, Launch> running_;
  bool has_ended_ = false;
};

}  // namespace heddle::report
