// A kernel's code in the terms of its source.
#pragma once

#include <memory>
#include <optional>

#include "ptx_frontend/debug/types.h"
#include "ptx_frontend/kernel.h"

namespace heddle::debug {

// Between the program counters of consecutive positions.
constexpr uint64_t kPcStride = 16;

// One of the functions, inlined or not, that a position lies in.
struct Scope {
  uint32_t id = 0;  // Differs between the kernel's functions, and between inlined copies.
  uint32_t file = 0;
  uint32_t line = 0;        // In this function. 0 for code that belongs to no line.
  bool is_library = false;  // From the toolkit's or the system's headers; steps pass over it.
};

class Symbols {
 public:
  // The kernel must outlive this. Damaged debug data count as absent, and lacking() says so.
  Symbols(const ptx::Kernel& kernel, uint64_t first_pc);
  ~Symbols();

  const ptx::Kernel& kernel() const;
  uint64_t pc_of(uint32_t position) const;
  std::optional<uint32_t> position_of(uint64_t pc) const;

  // Where threads stop for it: after a function's prologue, and once in each pass over a line.
  // A line with no code inside a device function stands for the next that has some.
  std::vector<uint32_t> find(const Location& location) const;
  // Where the kernel's prologue ends.
  uint32_t first_statement() const;

  // The innermost first. Without line information the lines are the PTX's.
  const std::vector<Scope>& scopes(uint32_t position) const;
  Place place(uint32_t position, size_t scope = 0) const;
  // The op is the first of a PTX instruction.
  bool starts_instruction(uint32_t position) const;
  // The function's arguments do not have their values yet.
  bool is_prologue(uint32_t position) const;

  // Those of the function around the position.
  std::vector<Instruction> disassemble(uint32_t position) const;
  // The text of one of the kernel's modules, by Place::ptx_file.
  std::optional<std::string> ptx_text(const std::string& file) const;
  // A sentence on what cannot be shown and which flag would help, or nothing.
  std::string lacking() const;

  struct Tables;
  const Tables& tables() const { return *tables_; }

 private:
  std::unique_ptr<Tables> tables_;
};

}  // namespace heddle::debug
