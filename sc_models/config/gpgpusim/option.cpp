#include "sc_models/config/gpgpusim/option.h"

#include <fmt/format.h>

#include <charconv>

#include "heddle/gpu_config.h"
#include "sc_models/config/gpgpusim/words.h"
#include "sc_models/config/spelling.h"

namespace heddle::gpgpusim {
namespace {

int64_t parse(const Option& option, std::string_view text, bool takes_prefix) {
  std::string_view digits = trimmed(text);
  const bool is_negative = digits.starts_with('-');
  if (is_negative || digits.starts_with('+')) digits.remove_prefix(1);
  int base = 10;
  if (takes_prefix && digits.size() > 1 && digits[0] == '0') {
    base = digits[1] == 'x' || digits[1] == 'X' ? 16 : 8;
    if (base == 16) digits.remove_prefix(2);
  }
  uint64_t size = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size, base);
  if (error == std::errc::invalid_argument || end != digits.end()) {
    const bool strays_from_octal = base == 8 && (*end == '8' || *end == '9');
    option.refuse(fmt::format("{} is not a whole number{}", excerpt(text),
                              strays_from_octal ? "; a leading 0 means octal" : ""));
  }
  if (error != std::errc{} || size > INT64_MAX) option.refuse(excerpt(text) + " is too large");
  return is_negative ? -static_cast<int64_t>(size) : static_cast<int64_t>(size);
}

uint64_t parse_natural(const Option& option, std::string_view text, bool takes_prefix,
                       uint64_t min) {
  const int64_t number = parse(option, text, takes_prefix);
  if (number < static_cast<int64_t>(min)) {
    option.refuse(fmt::format("{} must be at least {}", excerpt(text), min));
  }
  if (number > UINT32_MAX) option.refuse(excerpt(text) + " is too large");
  return number;
}

}  // namespace

void Option::refuse(std::string_view cause) const {
  throw ConfigError(fmt::format("{}: {}: {}", place, name(), cause));
}

int64_t Option::integer(std::string_view text) const { return parse(*this, text, true); }

uint64_t Option::natural(std::string_view text, uint64_t min) const {
  return parse_natural(*this, text, true, min);
}

uint64_t Option::decimal(std::string_view text, uint64_t min) const {
  return parse_natural(*this, text, false, min);
}

std::vector<uint64_t> Option::list(size_t fewest, size_t most, uint64_t min) const {
  std::vector<uint64_t> numbers;
  for (const std::string& field : split(value, ",:")) numbers.push_back(decimal(field, min));
  if (numbers.size() < fewest || numbers.size() > most) {
    refuse(
        fmt::format("takes {} {}, not {}",
                    fewest == most ? fmt::to_string(most) : fmt::format("{} to {}", fewest, most),
                    most == 1 ? "number" : "numbers", numbers.size()));
  }
  return numbers;
}

}  // namespace heddle::gpgpusim
