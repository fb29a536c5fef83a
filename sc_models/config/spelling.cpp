#include "sc_models/config/spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace heddle {
namespace {

constexpr size_t kLongestCompared = 256;
constexpr size_t kMostListed = 16;

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

// A name that only lacks its table, such as "count" for "sm.count", is near too.
size_t distance(std::string_view typed, std::string_view known) {
  const std::string a = lower_case(typed.substr(0, kLongestCompared));
  const std::string b = lower_case(known.substr(0, kLongestCompared));
  return b.ends_with("." + a) ? 1 : edit_distance(a, b);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known) {
  const std::string unknown = fmt::format("unknown {} '{}'", what, name);
  if (known.empty()) return unknown + "; there are none";
  const std::string& nearest = *std::min_element(
      known.begin(), known.end(),
      [&](const auto& a, const auto& b) { return distance(name, a) < distance(name, b); });
  if (distance(name, nearest) <= std::max<size_t>(2, name.size() / 3)) {
    return fmt::format("{}; did you mean '{}'?", unknown, nearest);
  }
  if (known.size() > kMostListed) return fmt::format("{}; the nearest is '{}'", unknown, nearest);
  return fmt::format("{}; choose from: {}", unknown, fmt::join(known, ", "));
}

}  // namespace heddle
