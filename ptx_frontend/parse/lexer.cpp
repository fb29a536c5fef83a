#include "ptx_frontend/parse/lexer.h"

#include <fmt/core.h>

#include <charconv>
#include <limits>
#include <utility>

namespace heddle::ptx {
namespace {

constexpr unsigned kMaxNesting = 256;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
bool is_word(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }

template <class T, class... Base>
bool parse_all(std::string_view text, T& value, Base... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc() && end == text.end();
}

std::optional<Literal> parse_number(std::string_view text) {
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  Literal number;
  if (prefix == 'f' || prefix == 'd') {
    number.kind = prefix == 'f' ? Literal::kSingle : Literal::kDouble;
    if (text.size() != (prefix == 'f' ? 10 : 18)) return std::nullopt;
    return parse_all(text.substr(2), number.bits, 16) ? std::optional(number) : std::nullopt;
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    return parse_all(text, value) ? std::optional(Literal::of(value)) : std::nullopt;
  }
  if (text.back() == 'U') {
    number.kind = Literal::kUnsigned;
    text.remove_suffix(1);
  }
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text[0] == '0' ? 8 : 10;
  if (!parse_all(text.substr(base == 16 || base == 2 ? 2 : 0), number.bits, base)) {
    return std::nullopt;
  }
  if (number.bits > uint64_t{std::numeric_limits<int64_t>::max()}) number.kind = Literal::kUnsigned;
  return number;
}

}  // namespace

Lexer::Nesting::Nesting(Lexer& lexer) : lexer_(lexer) {
  if (++lexer.depth_ > kMaxNesting) {
    lexer.fail(lexer.token_.position, fmt::format("nested more than {} deep", kMaxNesting));
  }
}

Lexer::Lexer(const Source& source) : file_(source.name), text_(source.text) {
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    fail(here(), "the file is UTF-16; save it as UTF-8 or ASCII");
  }
  if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  // PTX that was a C string ends in NUL.
  text_ = text_.substr(0, text_.find_last_not_of('\0') + 1);
  token_ = scan();
}

Token Lexer::take() { return std::exchange(token_, scan()); }

bool Lexer::accept(std::string_view punctuation) {
  if (!at(punctuation)) return false;
  take();
  return true;
}

bool Lexer::accept_dotted(std::string_view word) {
  if (!at_dotted(word)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view punctuation) {
  if (!accept(punctuation)) fail_expected(fmt::format("'{}'", punctuation));
}

Token Lexer::expect(Token::Kind kind, std::string_view what) {
  if (token_.kind != kind) fail_expected(what);
  return take();
}

void Lexer::fail(Position position, std::string_view cause) const {
  throw PtxError(located(file_, position, cause));
}

void Lexer::fail_expected(std::string_view what) const {
  const std::string found =
      token_.kind == Token::kEnd
          ? "the end of the file"
          : fmt::format("'{}{:.60}'", token_.kind == Token::kDotted ? "." : "", token_.text);
  fail(token_.position, fmt::format("expected {}, found {}", what, found));
}

void Lexer::refuse(Position position, std::string_view feature) const {
  throw Unsupported(located(file_, position, fmt::format("{} is not supported", feature)));
}

void Lexer::step() {
  const char c = text_[offset_++];
  if (c == '\n' || (c == '\r' && char_at(offset_) != '\n')) {
    ++line_;
    line_start_ = offset_;
  }
}

void Lexer::skip_line() { offset_ = std::min(text_.find_first_of("\r\n", offset_), text_.size()); }

void Lexer::skip_word() {
  while (is_word(char_at(offset_))) ++offset_;
}

void Lexer::skip_blanks() {
  while (offset_ < text_.size()) {
    const std::string_view rest = text_.substr(offset_);
    if (rest[0] == ' ' || (rest[0] >= '\t' && rest[0] <= '\r')) {
      step();
    } else if (rest.starts_with("//") || rest.starts_with("@@DWARF")) {
      skip_line();
    } else if (rest.starts_with("/*")) {
      const size_t end = text_.find("*/", offset_ + 2);
      if (end == std::string_view::npos) fail(here(), "this comment never ends");
      while (offset_ < end + 2) step();
    } else if (rest[0] == '#') {
      // Line markers are what the C preprocessor leaves behind.
      const size_t word = rest.find_first_not_of(" \t", 1);
      const std::string_view directive = rest.substr(std::min(word, rest.size()));
      if (!directive.starts_with("line") && (directive.empty() || !is_digit(directive[0]))) {
        fail(here(), "preprocessor directives are not expanded; run the file through cpp first");
      }
      skip_line();
    } else {
      return;
    }
  }
}

Token Lexer::scan() {
  skip_blanks();
  Token token;
  token.position = here();
  if (offset_ == text_.size()) return token;

  size_t start = offset_;
  const char c = text_[offset_];
  const char next = char_at(offset_ + 1);
  const bool follows_word = offset_ > 0 && is_word(text_[offset_ - 1]);
  if (is_digit(c) || (c == '.' && is_digit(next) && !follows_word)) {
    scan_number(token);
    return token;
  }
  if (c == '"') {
    scan_string(token);
    return token;
  }
  if (c == '.' && is_word(next)) {
    token.kind = Token::kDotted;
    start = ++offset_;
    for (skip_word(); text_.substr(offset_).starts_with("::"); skip_word()) offset_ += 2;
  } else if (is_word(c) || (c == '%' && is_word(next) && !(follows_word && is_digit(next)))) {
    token.kind = Token::kName;
    ++offset_;
    skip_word();
  } else if (std::string_view("{}[]()<>,;:=+-*/%&|^~!?@").find(c) != std::string_view::npos) {
    token.kind = Token::kPunctuation;
    const bool doubled = next == c && (c == '<' || c == '>' || c == '&' || c == '|');
    const bool comparison = next == '=' && (c == '<' || c == '>' || c == '=' || c == '!');
    offset_ += doubled || comparison ? 2 : 1;
  } else {
    fail(here(), c > ' ' && c < 0x7F
                     ? fmt::format("unexpected character '{}'", c)
                     : fmt::format("unexpected byte 0x{:02X}; outside comments, PTX is ASCII",
                                   static_cast<uint8_t>(c)));
  }
  token.text = text_.substr(start, offset_ - start);
  return token;
}

void Lexer::scan_number(Token& token) {
  const size_t start = offset_;
  const bool prefixed =
      text_[start] == '0' && is_letter(char_at(start + 1)) && (char_at(start + 1) | 0x20) != 'e';
  while (is_digit(char_at(offset_))) ++offset_;
  // In ".align 4.b8" the dot starts the type.
  const char after_dot = char_at(offset_ + 1);
  if (char_at(offset_) == '.' && (!is_letter(after_dot) || (after_dot | 0x20) == 'e')) ++offset_;
  skip_word();
  const char sign = char_at(offset_);
  if (!prefixed && (text_[offset_ - 1] | 0x20) == 'e' && (sign == '+' || sign == '-')) {
    ++offset_;
    skip_word();
  }
  token.kind = Token::kNumber;
  token.text = text_.substr(start, offset_ - start);
  const std::optional<Literal> number = parse_number(token.text);
  if (!number) {
    fail(token.position, fmt::format("'{:.60}' is not a number that fits 64 bits", token.text));
  }
  token.number = *number;
}

void Lexer::scan_string(Token& token) {
  const size_t start = ++offset_;
  while (char_at(offset_) != '"') {
    if (offset_ >= text_.size() || text_[offset_] == '\n') {
      fail(token.position, "this string never ends");
    }
    offset_ += text_[offset_] == '\\' ? 2 : 1;
  }
  token.kind = Token::kString;
  token.text = text_.substr(start, offset_++ - start);
}

}  // namespace heddle::ptx
