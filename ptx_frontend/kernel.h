#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace heddle::ptx {

struct Code;

using Dim3 = std::array<uint32_t, 3>;

struct Parameter {
  std::string name;
  std::string type;  // As declared, without the dot: "u32", "f64", or "b8" for a structure.
  uint32_t offset = 0;
  uint32_t bytes = 0;
};

// A kernel that is ready to run, and what it needs.
struct Kernel {
  std::string name;
  unsigned target = 0;  // 75 for sm_75.
  std::vector<Parameter> parameters;
  uint32_t parameter_bytes = 0;
  uint32_t registers = 0;     // Per thread.
  uint32_t shared_bytes = 0;  // Static, per block.
  uint32_t local_bytes = 0;   // Per thread, for the deepest chain of calls.
  // Also if it uses alloca. Then local_bytes covers only the variables of one pass through each
  // cycle of calls.
  bool recursive = false;
  bool uses_heap = false;            // It may call malloc().
  uint32_t zeroed_shared_bytes = 0;  // The first of shared_bytes, which start as zeros.
  uint32_t constant_bytes = 0;
  uint32_t register_rows = 0;  // In the function that has most.
  uint32_t max_threads = 0;    // Per block; 0 if the kernel sets no limit.
  Dim3 required_block{};       // Zeros if the kernel requires none.
  std::shared_ptr<const Code> code;
};

// The C++ name behind a mangled one; any other name comes back as it is.
std::string demangled(const std::string& name);

}  // namespace heddle::ptx
