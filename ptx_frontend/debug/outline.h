// A module's instructions in the order of its text, which debug data refer to.
#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx_frontend/errors.h"
#include "ptx_frontend/source.h"

namespace heddle::debug {

constexpr uint32_t kNone = ~0U;

// A line and a column of the PTX, as one number that grows along the text.
using TextPlace = uint64_t;

constexpr TextPlace text_place(ptx::Position position) {
  return uint64_t{position.line} << 32 | position.column;
}
constexpr uint32_t line_of(TextPlace place) { return place >> 32; }

struct Statement {
  TextPlace place = 0;
  const char* start = nullptr;  // Of its guard's name, or else of its opcode.
  std::string_view spelling;    // The opcode with its modifiers.
  std::string_view result;      // Its first operand, if that is a name.
  std::string_view loaded;      // The variable, if it is `ld result, [variable]`.
  std::vector<uint32_t> targets;
  bool falls_through = true;
  bool is_target = false;

  bool branches() const { return !targets.empty() || !falls_through; }
};

struct FunctionOutline {
  // The last that starts at or before the place.
  uint32_t statement_at(TextPlace place) const;

  template <class Visit>
  void for_each_successor(uint32_t index, Visit visit) const {
    if (statements[index].falls_through && index + 1 < statements.size()) visit(index + 1);
    for (const uint32_t target : statements[index].targets) {
      if (target < statements.size()) visit(target);
    }
  }

  // The first stands for the function's heading.
  std::vector<Statement> statements;
  // From a declaration in inner braces to the last statement in them.
  std::map<TextPlace, TextPlace> scope_ends;
};

struct Outline {
  // The source must be valid PTX, and must outlive this.
  explicit Outline(const ptx::Source& source);

  // On one line, and without comments.
  static std::string text_of(const Statement& statement);

  std::unordered_map<std::string_view, FunctionOutline> functions;
  std::unordered_map<std::string_view, TextPlace> labels;
};

}  // namespace heddle::debug
