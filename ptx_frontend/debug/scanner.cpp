#include "ptx_frontend/debug/scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <set>

namespace heddle::debug {
namespace {

constexpr size_t kMaxTypeSteps = 32;

constexpr std::string_view kLongOperators[] = {
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->",
    "++",  "--",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "::"};
constexpr std::string_view kTypeWords[] = {"unsigned", "signed", "long", "short", "int",     "char",
                                           "float",    "double", "bool", "void",  "__int128"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

template <class Number, class... Format>
std::errc parse_whole(std::string_view text, Number& value, Format... format) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, format...);
  return end == text.end() ? error : std::errc::invalid_argument;
}

std::errc parse_real(std::string_view text, Datum& number) {
  if (text.ends_with('f')) {
    float value = 0;
    const std::errc error = parse_whole(text.substr(0, text.size() - 1), value);
    number = Datum::of(*builtin_type("float"), std::bit_cast<uint32_t>(value));
    return error;
  }
  double value = 0;
  const std::errc error =
      parse_whole(text.substr(0, text.size() - (text.ends_with('l') ? 1 : 0)), value);
  number = Datum::of(*builtin_type("double"), std::bit_cast<uint64_t>(value));
  return error;
}

std::errc parse_integer(std::string_view text, Datum& number) {
  const std::string_view suffix = text.substr(text.find_last_not_of("ul") + 1);
  text.remove_suffix(suffix.size());
  const int base = text.starts_with("0x")   ? 16
                   : text.starts_with("0b") ? 2
                   : text[0] == '0'         ? 8
                                            : 10;
  uint64_t value = 0;
  const std::errc error = parse_whole(text.substr(base == 16 || base == 2 ? 2 : 0), value, base);
  const auto longs = std::count(suffix.begin(), suffix.end(), 'l');
  const bool is_unsigned = suffix.find('u') != std::string_view::npos;
  if (longs > 2 || suffix.size() > static_cast<size_t>(longs) + 1)
    return std::errc::invalid_argument;
  const bool is_wide = longs != 0 || value >> (base == 10 && !is_unsigned ? 31 : 32) != 0;
  const bool is_signed = !is_unsigned && value >> (is_wide ? 63 : 31) == 0;
  number = Datum::of(longs == 2 ? *builtin_type(is_signed ? "long long" : "unsigned long long")
                                : integer_type(is_wide ? 8 : 4, is_signed),
                     value);
  return error;
}

std::optional<uint8_t> escaped(std::string_view text) {
  constexpr std::string_view kLetters = "abefnrtv\\'\"?";
  constexpr std::string_view kMeanings = "\a\b\033\f\n\r\t\v\\'\"?";
  if (text.size() == 1 && kLetters.find(text[0]) != std::string_view::npos)
    return kMeanings[kLetters.find(text[0])];
  const bool is_hex = text.starts_with('x');
  uint8_t value = 0;
  if (parse_whole(text.substr(is_hex ? 1 : 0), value, is_hex ? 16 : 8) != std::errc())
    return std::nullopt;
  return value;
}

}  // namespace

void Scanner::skip_blanks() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\f\v"), rest_.size()));
}

std::string_view Scanner::take(size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  skip_blanks();
  return taken;
}

std::string_view Scanner::peek() const {
  for (const std::string_view known : kLongOperators) {
    if (rest_.starts_with(known)) return known;
  }
  return rest_.substr(0, 1);
}

bool Scanner::accept(std::string_view punctuation) {
  return peek() == punctuation && !take(punctuation.size()).empty();
}

void Scanner::expect(std::string_view punctuation) {
  if (!accept(punctuation)) fail();
}

std::string_view Scanner::next_word() const {
  return {rest_.begin(), std::find_if_not(rest_.begin(), rest_.end(), is_word)};
}

bool Scanner::accept_word(std::string_view word) {
  return next_word() == word && !take(word.size()).empty();
}

void Scanner::fail() const {
  throw Error(fmt::format("A syntax error in expression, near `{}'.", rest_.substr(0, 200)));
}

std::optional<Datum> Scanner::literal() {
  if (at_end()) return std::nullopt;
  if (is_digit(rest_[0]) || (rest_[0] == '.' && rest_.size() > 1 && is_digit(rest_[1])))
    return number();
  if (accept_word("true")) return Datum::of(bool_type(), 1);
  if (accept_word("false")) return Datum::of(bool_type(), 0);
  if (accept_word("nullptr") || accept_word("NULL")) return Datum::of(integer_type(8, true), 0);
  return rest_[0] == '\'' ? character() : std::nullopt;
}

Datum Scanner::number() {
  std::string text;
  for (const char c : rest_) {
    const bool is_sign = (c == '+' || c == '-') && text.ends_with('e') && !text.starts_with("0x");
    if (!is_word(c) && c != '.' && !is_sign) break;
    text += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  const std::string_view written = take(text.size());
  const bool is_real = !text.starts_with("0x") && text.find_first_of(".e") != std::string::npos;
  Datum value;
  const std::errc error = is_real ? parse_real(text, value) : parse_integer(text, value);
  if (error == std::errc::result_out_of_range) throw Error("Numeric constant too large.");
  if (error != std::errc()) throw Error(fmt::format("Invalid number \"{}\".", written));
  return value;
}

std::optional<Datum> Scanner::character() {
  const bool has_escape = rest_.starts_with("'\\");
  const size_t end = rest_.find('\'', has_escape ? 3 : 2);
  if (end == std::string_view::npos) throw Error("Unmatched single quote.");
  if (!has_escape && end != 2) return std::nullopt;
  const std::optional<uint8_t> code =
      has_escape ? escaped(rest_.substr(2, end - 2)) : static_cast<uint8_t>(rest_[1]);
  if (!code) throw Error("Invalid character constant.");
  take(end + 1);
  return Datum::of(*builtin_type("char"), extend(*code, 8, true));
}

std::string Scanner::name() {
  if (rest_.starts_with('\'')) {
    const size_t end = rest_.find('\'', 1);
    if (end == std::string_view::npos || end < 3 || rest_[1] == '\\') return "";
    return std::string(take(end + 1).substr(1, end - 1));
  }
  const Scanner start = *this;
  std::string text = accept("::") ? "::" : "";
  while (!next_word().empty() && !is_digit(rest_[0]) && rest_[0] != '$') {
    text += take(next_word().size());
    if (!accept("::")) return text;
    text += "::";
  }
  *this = start;
  return "";
}

std::string Scanner::register_name() {
  const size_t prefix = rest_.starts_with("$%")                            ? 2
                        : rest_.starts_with('$') || rest_.starts_with('%') ? 1
                                                                           : 0;
  if (prefix == 0 || prefix == rest_.size() || !is_word(rest_[prefix])) return "";
  rest_.remove_prefix(prefix);
  return fmt::format("%{}", take(next_word().size()));
}

std::optional<TypeSyntax> Scanner::type() {
  const Scanner start = *this;
  TypeSyntax type;
  while (qualifier(type)) {
  }
  type.name = builtin_name(type);
  if (type.name.empty()) {
    for (const char* word : {"struct", "class", "union", "enum"})
      type.is_certain |= accept_word(word);
    type.name = name();
    while (!type.name.empty() && rest_.starts_with('<')) {
      size_t end = 0;
      for (int depth = 0; end < rest_.size() && (end == 0 || depth > 0); ++end)
        depth += rest_[end] == '<' ? 1 : rest_[end] == '>' ? -1 : 0;
      type.name += take(end);
      if (peek() == "::") type.name += name();
      type.is_certain = true;
    }
  }
  if (type.name.empty() || !declarator(type, 0) || type.steps.size() > kMaxTypeSteps) {
    *this = start;
    return std::nullopt;
  }
  return type;
}

// In the spelling that builtin_type() knows.
std::string Scanner::builtin_name(TypeSyntax& type) {
  std::multiset<std::string_view> words;
  do {
    while (std::count(std::begin(kTypeWords), std::end(kTypeWords), next_word()) != 0)
      words.insert(take(next_word().size()));
  } while (qualifier(type));
  if (words.empty()) return "";
  type.is_certain = true;
  std::string name = words.erase("unsigned") != 0 ? "unsigned" : "";
  if (words.erase("signed") != 0 && words.contains("char")) name = "signed";
  if (words.contains("long") || words.contains("short")) words.erase("int");
  if (words.empty()) words.insert("int");
  for (const std::string_view word : words) name.append(name.empty() ? "" : " ").append(word);
  return name;
}

bool Scanner::qualifier(TypeSyntax& type) {
  const Scanner start = *this;
  const bool is_space = accept("@");
  const std::string word(take(next_word().size()));
  if (is_space
          ? space_of_qualifier(word).has_value()
          : word == "const" || word == "volatile" || word == "restrict" || word == "__restrict__") {
    type.steps.push_back(
        {is_space ? TypeSyntax::Step::kSpace : TypeSyntax::Step::kQualifier, word});
    // In "(a @ local)" it is an operator and a variable.
    type.is_certain = type.is_certain || !is_space || type.name.empty();
    return true;
  }
  if (is_space && type.name.empty() && !word.empty())
    throw Error(fmt::format("Unknown address space specifier: \"{}\"", word));
  *this = start;
  return false;
}

bool Scanner::declarator(TypeSyntax& type, unsigned depth) {
  while (qualifier(type) || peek() == "*") {
    if (!accept("*")) continue;
    type.steps.push_back({TypeSyntax::Step::kPointer});
    type.is_certain = true;
  }
  const size_t outer = type.steps.size();
  if (accept("(") &&
      (depth == kMaxTypeSteps || peek() != "*" || !declarator(type, depth + 1) || !accept(")")))
    return false;
  while (type.is_certain && accept("[")) {
    const std::optional<Datum> count = literal();
    if (!accept("]") || (count && !count->type->is_integral()) || type.steps.size() > kMaxTypeSteps)
      return false;
    type.steps.insert(
        type.steps.begin() + static_cast<ptrdiff_t>(outer),
        {TypeSyntax::Step::kArray, "", count ? static_cast<uint64_t>(count->value) : 0});
  }
  return true;
}

}  // namespace heddle::debug
