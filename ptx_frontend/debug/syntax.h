// An expression's tree. It is made before any name is known.
#pragma once

#include <functional>

#include "ptx_frontend/debug/arithmetic.h"
#include "ptx_frontend/debug/scanner.h"

namespace heddle::debug {

struct Expression::Node {
  // clang-format off
  enum Kind : uint8_t {
    kLiteral, kName, kRegister, kMember, kDereference, kAddress, kIndex, kRepeat,
    kPlus, kNegate, kComplement, kNot, kBinary, kBoth, kEither, kChoice, kSequence,
    kAssign, kAssignAfter, kCast, kSize, kTypeSize,
  };
  // clang-format on

  Kind kind = kLiteral;
  Operator operation = Operator::kAbsent;
  std::vector<Node> operands;
  Datum literal;
  std::string name;
  uint32_t hidden = 0;  // In "i#1", how many variables of that name to pass over.
  TypeSyntax type;
  uint32_t height = 0;

  // Only in the root.
  bool assigns = false;
  std::vector<std::string> doubtful_names;  // As in "(a)-1". They were taken for variables.
};

// Throws Error.
Expression::Node parse_expression(std::string_view text,
                                  const std::function<bool(const std::string&)>& is_type);

}  // namespace heddle::debug
