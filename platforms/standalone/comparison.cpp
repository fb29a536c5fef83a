#include "platforms/standalone/comparison.h"

#include <fmt/format.h>

#include <cmath>

namespace heddle::standalone {
namespace {

constexpr uint64_t kMostShown = 8;

bool agree(Number actual, Number expected, const Tolerance& tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return actual == expected;
  return std::fabs(actual - expected) <=
         tolerance.absolute + tolerance.relative * std::fabs(expected);
}

}  // namespace

Comparison compare(const Expectation& expectation, const Buffer& buffer, std::string_view actual,
                   std::string_view expected) {
  const ElementType& type = buffer.type;
  Comparison result;
  for (uint64_t i = 0; i < expectation.count; ++i) {
    const uint64_t got = type.bits_at(actual, i);
    const uint64_t wanted = type.bits_at(expected, i);
    if (got == wanted || agree(type.value_of(got), type.value_of(wanted), expectation.tolerance)) {
      continue;
    }
    if (++result.wrong > kMostShown) continue;
    result.report += fmt::format("  {}[{}] is {}, expected {}\n", buffer.name,
                                 expectation.offset + i, type.text_of(got), type.text_of(wanted));
  }
  if (result.wrong > kMostShown) {
    result.report += fmt::format("  and {} more\n", result.wrong - kMostShown);
  }
  if (result.wrong > 0) {
    result.report.insert(
        0, fmt::format("{}: '{}' is wrong in {} of {} elements\n", expectation.place, buffer.name,
                       result.wrong, expectation.count));
  }
  return result;
}

}  // namespace heddle::standalone
