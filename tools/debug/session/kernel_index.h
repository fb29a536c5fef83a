// The device code in executables and libraries, read from their files. It says where a breakpoint
// belongs before any kernel has been launched.
#pragma once

#include <list>
#include <memory>

#include "ptx_frontend/program.h"
#include "tools/debug/text.h"

namespace heddle::debug {

class KernelIndex {
 public:
  explicit KernelIndex(unsigned compute_capability = 0) : compute_capability_(compute_capability) {}

  // It is read when it is first needed. What cannot be read is left for the run to report.
  void add_file(const std::string& path);
  // One for each line. They have no pc.
  std::vector<Place> find(const Location& location);
  // A __device__ or __constant__ one, by its name without a scope.
  bool has_variable(const std::string& name);

 private:
  struct Module {
    std::vector<ptx::Source> sources;
    std::unique_ptr<ptx::Program> program;
  };

  void read(const std::string& path);

  unsigned compute_capability_;
  Words files_;
  size_t files_read_ = 0;
  Words variables_;
  std::list<Module> modules_;
};

}  // namespace heddle::debug
