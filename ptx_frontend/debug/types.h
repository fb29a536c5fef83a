// What a debugger shows of a thread, as text and numbers.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace heddle::debug {

// A request cannot be met, and debugging goes on. The message is a sentence for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Where a breakpoint is wanted: at a line, at a function or, if both are empty, at `pc`.
struct Location {
  std::string file;  // Of the source or the PTX. Whole folders may be left out in front.
  uint32_t line = 0;
  std::string function;  // With or without its scope, template arguments and parameters.
  uint64_t pc = 0;
};

// Without line information, `file` and `line` are those of the PTX too.
struct Place {
  uint64_t pc = 0;
  std::string function;  // Demangled, without parameters.
  std::string file;
  uint32_t line = 0;
  std::string ptx_file;
  uint32_t ptx_line = 0;
};

struct Value {
  std::string name;        // Of a variable or a member, or an index.
  std::string expression;  // Gives this value again in the same frame.
  std::string type;
  std::string text;  // As GDB prints it, or in angle brackets why there is none.
  uint64_t child_count = 0;
  bool is_aggregate = false;  // A structure, union or array.
  bool is_pointer = false;    // GDB's `print` puts the type in front of these.
  bool is_argument = false;
};

struct Frame {
  Place place;
  bool is_inlined = false;
  bool has_variables = false;  // Its module was built with -G.
  std::vector<Value> arguments;
};

struct Instruction {
  Place place;
  std::string text;
};

}  // namespace heddle::debug
