// Stacks, variables and expressions of a stopped thread. All of these throw Error.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "ptx_frontend/debug/symbols.h"

namespace heddle::debug {

class Memory;
class Thread;

// Where names are looked up. Without a thread there are only literals, casts and global memory.
struct Viewpoint {
  Memory& memory;
  Thread* thread = nullptr;
  const Symbols* symbols = nullptr;
  size_t frame = 0;  // Inlined ones count.
};

std::vector<Frame> stack_of(Thread& thread, const Symbols& symbols);
// The arguments, and then the variables in scope.
std::vector<Value> variables_in(const Viewpoint& viewpoint);
// Those of the PTX, named as in expressions but without the '$'.
std::vector<Value> registers_in(const Viewpoint& viewpoint);
// What the innermost call is about to return, if the debug data give its type.
std::optional<Value> returned_value(Thread& thread, const Symbols& symbols);

// C's, with assignment, GDB's `@` and `$register`, and address spaces as in `(@shared int*)`.
class Expression {
 public:
  // What a watchpoint watches.
  struct Object {
    uint64_t address = 0;  // Generic.
    uint64_t bytes = 0;
    std::string expression;  // Reads it from any frame of the same kernel.
  };

  explicit Expression(std::string_view text);

  // `format` is a letter of GDB's `print/F`, or 0.
  Value evaluate(const Viewpoint& viewpoint, char format = 0) const;
  // Members, elements, or what a pointer points to.
  std::vector<Value> children(const Viewpoint& viewpoint, uint64_t first, uint64_t count) const;
  // For a condition, which may assign nothing.
  bool is_true(const Viewpoint& viewpoint) const;
  // For GDB's `x`: a pointer's or a number's value, or an array's start, as a generic address.
  uint64_t as_address(const Viewpoint& viewpoint) const;
  Object as_object(const Viewpoint& viewpoint) const;

  struct Node;

 private:
  std::string text_;
  std::shared_ptr<const Node> root_;
};

}  // namespace heddle::debug
