#pragma once

#include <string_view>

#include "ptx_frontend/errors.h"
#include "ptx_frontend/parse/literal.h"
#include "ptx_frontend/source.h"

namespace heddle::ptx {

struct Token {
  // A kDotted token is a directive, type or modifier. Its text has no dot, a string's no quotes.
  enum Kind : uint8_t { kEnd, kName, kDotted, kNumber, kString, kPunctuation };

  Kind kind = kEnd;
  std::string_view text;
  Literal number;
  Position position;
};

// The tokens of one source, with one of look-ahead. Errors are PtxError.
class Lexer {
 public:
  explicit Lexer(const Source& source);

  const Token& peek() const { return token_; }
  Token take();

  bool at(std::string_view punctuation) const {
    return token_.kind == Token::kPunctuation && token_.text == punctuation;
  }
  bool at_dotted(std::string_view word) const {
    return token_.kind == Token::kDotted && token_.text == word;
  }
  bool accept(std::string_view punctuation);
  bool accept_dotted(std::string_view word);
  void expect(std::string_view punctuation);
  Token expect(Token::Kind kind, std::string_view what);

  [[noreturn]] void fail(Position position, std::string_view cause) const;
  [[noreturn]] void fail_expected(std::string_view what) const;
  [[noreturn]] void refuse(Position position, std::string_view feature) const;

  // Counts one level of nesting while it lives, so that no input can exhaust the stack.
  class Nesting {
   public:
    explicit Nesting(Lexer& lexer);
    ~Nesting() { --lexer_.depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    Lexer& lexer_;
  };

 private:
  char char_at(size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }
  Position here() const { return {line_, static_cast<uint32_t>(offset_ - line_start_ + 1)}; }
  void step();
  void skip_line();
  void skip_blanks();
  void skip_word();
  Token scan();
  void scan_number(Token& token);
  void scan_string(Token& token);

  std::string_view file_;
  std::string_view text_;
  size_t offset_ = 0;
  size_t line_start_ = 0;
  uint32_t line_ = 1;
  unsigned depth_ = 0;
  Token token_;
};

}  // namespace heddle::ptx
