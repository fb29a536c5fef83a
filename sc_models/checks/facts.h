// What the checks can tell of a kernel from its code alone.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "ptx_frontend/lower/ir.h"

namespace heddle::checks {

// A value that an address may be an offset from. Only the run shows whether it is a pointer.
struct Source {
  enum Kind : uint8_t {
    kParameter,  // `id` is an offset in the kernel's parameters,
    kVariable,   // a symbol,
    kLocal,      // an offset in the frame's stack,
    kDepot,      // likewise, of the array that holds all of a compiled function's variables,
    kArgument,   // the first of two words that the caller passed,
    kLoaded,     // or twice an op's position, plus the number of its result.
  };

  Kind kind = kParameter;
  uint32_t id = 0;

  bool operator==(const Source&) const = default;
};

// The sources that are terms of a sum. Forgetting one only loses precision.
class Sources {
 public:
  const Source* begin() const { return items_.data(); }
  const Source* end() const { return items_.data() + count_; }
  size_t size() const { return count_; }
  bool has(const Source& source) const { return std::find(begin(), end(), source) != end(); }
  void add(const Source& source) {
    if (count_ < items_.size() && !has(source)) items_[count_++] = source;
  }

 private:
  std::array<Source, 3> items_;
  uint8_t count_ = 0;
};

enum class Meeting : uint8_t { kOther, kBarrier, kUp, kDown, kButterfly, kIndex };

struct OpFacts {
  std::array<Sources, 2> roots;    // Of the address of each ptx::Touch, or of what it returns.
  std::vector<Sources> arguments;  // Of each word that a call passes.
  Sources compared;                // Two pointers may be the bounds of a range here.
  // A bit for each result:
  uint8_t kept = 0;              // some address derives from it;
  uint8_t used = 0;              // something reads it;
  uint8_t computed = 0;          // it is not merely copied;
  uint8_t certain = 0;           // no condition stands between it and its use.
  bool is_in_aggregate = false;  // The load seems to be part of the copy of a structure.
  bool copies_element = false;   // It is copied in pieces so alike that none can be padding.
  bool is_used_here = false;     // For an atomic or a call: its function does more than return it.
  bool takes_result = false;     // It joins the first words that a call has returned.
  bool is_volatile = false;
  bool decides_nothing = false;  // For a volatile load: nothing can be waiting on its value.
  bool only_ranks = false;       // Likewise, but for comparisons with other volatile values.
  bool is_relayed = false;       // It goes into shared memory as it is.
  bool is_aligned = false;       // For a barrier: all threads must use this very one.
  bool is_mbarrier = false;
  bool is_guarded = false;
  Meeting meeting = Meeting::kOther;  // For a collective.
  uint32_t function = 0;
};

// A variable in a frame's stack.
struct StackObject {
  uint32_t offset = 0;
  uint32_t bytes = 0;
  std::string name;  // May be empty.
};

struct KernelFacts {
  KernelFacts(const ptx::Code& code, ptx::VectorTarget target);

  std::vector<OpFacts> ops;
  std::vector<std::vector<StackObject>> stacks;  // For each function, by offset.
};

// One function's instructions, as the analyses see them.
struct FunctionView {
  struct Line {
    const ptx::ir::Instruction& instruction;
    uint32_t block;             // The first of the blocks that only labels part it from.
    std::string_view spelling;  // Of the PTX instruction that it is part of, as in "mad.lo.s32".
  };

  const ptx::ir::Function& body;
  const ptx::FunctionCode& code;
  ptx::VectorTarget target;
  std::vector<Line> lines;  // One for each op, from `code.entry`.
};

// pointers.cpp: fills `roots`, `arguments`, `compared` and `kept`, and returns the stack's
// variables.
std::vector<StackObject> trace_pointers(const FunctionView& function, std::vector<OpFacts>& ops);
// uses.cpp: fills what is known of the results' uses.
void trace_uses(const FunctionView& function, std::vector<OpFacts>& ops);

}  // namespace heddle::checks
