// C's conversions and operators, on numbers that have been loaded.
#pragma once

#include "ptx_frontend/debug/datum.h"

namespace heddle::debug {

// clang-format off
enum class Operator : uint8_t {
  kAdd, kSubtract, kMultiply, kDivide, kRemainder, kAnd, kOr, kXor, kShiftLeft, kShiftRight,
  kEqual, kUnequal, kLess, kAtMost, kGreater, kAtLeast,
  kAbsent,
};
// clang-format on

constexpr bool is_comparison(Operator operation) { return operation >= Operator::kEqual; }

double real_of(const Datum& number);
bool is_nonzero(const Datum& number);
// Both are arithmetic.
Datum convert(const Datum& number, const DataType& type);

const DataType& promoted(const DataType& type);
const DataType& common_type(const DataType& left, const DataType& right);

// Throws Error.
Datum apply(Operator operation, const Datum& left, const Datum& right);

}  // namespace heddle::debug
