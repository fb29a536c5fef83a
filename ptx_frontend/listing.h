// A kernel's PTX as people read it, for tools that say what each line does or costs.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ptx_frontend/kernel.h"

namespace heddle::ptx {

// Its text belongs to the kernel's Program.
struct Listing {
  struct Module {
    std::string_view name;
    std::string_view text;
  };

  struct Row {
    uint32_t module = 0;
    uint32_t ptx_line = 0;
    std::string_view text;
    // Empty without line information, and for a row that no step stands on.
    std::string_view source_file;
    uint32_t source_line = 0;
  };

  explicit Listing(const Kernel& kernel);

  const Row& at(uint32_t position) const { return rows[row_at[position]]; }

  std::vector<Module> modules;
  std::vector<Row> rows;         // Labels and instructions, function by function.
  std::vector<uint32_t> row_at;  // For each StepInfo::position.
};

}  // namespace heddle::ptx
