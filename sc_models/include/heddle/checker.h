// Finds bugs in the kernels that one GPU runs. docs/checking.md describes each check.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace heddle {

class GpuBase;

// It changes neither a result nor a cycle.
class Checker {
 public:
  // Takes a finding, a warning or the summary: a few lines, with no newline at the end.
  using Printer = std::function<void(const std::string& text)>;

  // `checks` is spelt as for `heddle run --check`, as in "memory,race" or "all". Without a printer,
  // the text goes to stderr. Make it before the simulation starts, and destroy it after the
  // simulation has ended and before the GPU. Throws ConfigError.
  Checker(GpuBase& gpu, const std::string& checks, Printer print = {});
  ~Checker();

  // How many there have been, not counting repeats and warnings.
  uint64_t findings() const;
  // Warns of leaks, and says how often each finding came. A second call does nothing.
  void finish();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle
