#include "ptx_frontend/parse/expression.h"

#include <fmt/core.h>

#include <utility>

namespace heddle::ptx {
namespace {

// 0 for what is no binary operator.
int precedence(const Token& token) {
  constexpr std::pair<std::string_view, int> kOperators[] = {
      {"*", 10}, {"/", 10}, {"%", 10}, {"+", 9},  {"-", 9},  {"<<", 8},
      {">>", 8}, {"<", 7},  {">", 7},  {"<=", 7}, {">=", 7}, {"==", 6},
      {"!=", 6}, {"&", 5},  {"^", 4},  {"|", 3},  {"&&", 2}, {"||", 1}};
  if (token.kind != Token::kPunctuation) return 0;
  for (const auto& [text, level] : kOperators) {
    if (token.text == text) return level;
  }
  return 0;
}

Literal truth(bool value) { return {Literal::kSigned, value ? 1U : 0U}; }

template <class T>
std::optional<Literal> compare(std::string_view operation, T a, T b) {
  if (operation == "<") return truth(a < b);
  if (operation == ">") return truth(a > b);
  if (operation == "<=") return truth(a <= b);
  if (operation == ">=") return truth(a >= b);
  if (operation == "==") return truth(a == b);
  if (operation == "!=") return truth(a != b);
  return std::nullopt;
}

Literal::Kind common_kind(Literal a, Literal b) {
  return a.kind == Literal::kSigned ? b.kind : a.kind;
}

Literal apply_to_reals(const Lexer& lexer, const Token& operation, double a, double b) {
  if (const auto result = compare(operation.text, a, b)) return *result;
  if (operation.text == "+") return Literal::of(a + b);
  if (operation.text == "-") return Literal::of(a - b);
  if (operation.text == "*") return Literal::of(a * b);
  if (operation.text == "/") return Literal::of(a / b);
  lexer.fail(operation.position, fmt::format("'{}' needs integers", operation.text));
}

Literal apply_to_integers(const Lexer& lexer, const Token& operation, Literal left, Literal right) {
  const std::string_view text = operation.text;
  const Literal::Kind kind = common_kind(left, right);
  const uint64_t a = left.bits;
  const uint64_t b = right.bits;
  const auto signed_a = static_cast<int64_t>(a);
  const auto signed_b = static_cast<int64_t>(b);
  if (const auto result =
          kind == Literal::kSigned ? compare(text, signed_a, signed_b) : compare(text, a, b)) {
    return *result;
  }
  if (text == "+") return {kind, a + b};
  if (text == "-") return {kind, a - b};
  if (text == "*") return {kind, a * b};
  if (text == "&") return {kind, a & b};
  if (text == "|") return {kind, a | b};
  if (text == "^") return {kind, a ^ b};
  if (text == "&&") return truth(a != 0 && b != 0);
  if (text == "||") return truth(a != 0 || b != 0);
  if (text == "<<") return {left.kind, b < 64 ? a << b : 0};
  if (text == ">>") {
    if (left.kind == Literal::kUnsigned) return {left.kind, b < 64 ? a >> b : 0};
    return {left.kind, static_cast<uint64_t>(signed_a >> std::min<uint64_t>(b, 63))};
  }
  if (b == 0) lexer.fail(operation.position, "division by zero in a constant expression");
  if (text == "%") return {Literal::kSigned, a % b};
  if (kind == Literal::kUnsigned) return {kind, a / b};
  return {kind, signed_b == -1 ? 0 - a : static_cast<uint64_t>(signed_a / signed_b)};
}

Literal require_integer(const Lexer& lexer, Position position, Literal value) {
  if (!value.is_integer())
    lexer.fail(position, "expected an integer, found a floating-point value");
  return value;
}

Literal parse_unary(Lexer& lexer) {
  const Lexer::Nesting nesting(lexer);
  if (!starts_expression(lexer.peek())) lexer.fail_expected("a constant");
  const Token token = lexer.take();
  if (token.kind == Token::kNumber) return token.number;
  if (token.kind == Token::kName) return {Literal::kSigned, 32};  // WARP_SZ
  if (token.text != "(") return parse_unary_operand(lexer, token);

  if (lexer.at_dotted("s64") || lexer.at_dotted("u64")) {
    const Literal::Kind kind = lexer.take().text == "s64" ? Literal::kSigned : Literal::kUnsigned;
    lexer.expect(")");
    return {kind, require_integer(lexer, token.position, parse_unary(lexer)).bits};
  }
  const Literal value = parse_expression(lexer);
  lexer.expect(")");
  return value;
}

Literal parse_binary(Lexer& lexer, Literal left, int lowest) {
  while (precedence(lexer.peek()) >= lowest) {
    const Token operation = lexer.take();
    const Literal right = parse_binary(lexer, parse_unary(lexer), precedence(operation) + 1);
    if (left.is_integer() != right.is_integer()) {
      lexer.fail(operation.position,
                 "a constant expression cannot mix integers and floating point");
    }
    left = left.is_integer() ? apply_to_integers(lexer, operation, left, right)
                             : apply_to_reals(lexer, operation, left.real(), right.real());
  }
  return left;
}

}  // namespace

bool starts_expression(const Token& token) {
  if (token.kind == Token::kName) return token.text == "WARP_SZ";
  if (token.kind != Token::kPunctuation) return token.kind == Token::kNumber;
  return token.text.size() == 1 && token.text.find_first_of("+-!~(") == 0;
}

Literal parse_unary_operand(Lexer& lexer, const Token& operation) {
  const Literal value = parse_unary(lexer);
  if (operation.text == "+") return value;
  if (operation.text == "-") {
    if (value.is_integer()) return {value.kind, 0 - value.bits};
    return {value.kind, value.bits ^ (uint64_t{1} << (value.kind == Literal::kSingle ? 31 : 63))};
  }
  require_integer(lexer, operation.position, value);
  return operation.text == "!" ? truth(value.bits == 0) : Literal{Literal::kUnsigned, ~value.bits};
}

Literal continue_expression(Lexer& lexer, Literal first) {
  const Literal condition = parse_binary(lexer, first, 1);
  const Position position = lexer.peek().position;
  if (!lexer.accept("?")) return condition;

  const Lexer::Nesting nesting(lexer);
  require_integer(lexer, position, condition);
  const Literal if_true = parse_expression(lexer);
  lexer.expect(":");
  const Literal if_false = parse_expression(lexer);
  if (if_true.is_integer() != if_false.is_integer()) {
    lexer.fail(position, "the two results of '?' must both be integers or both floating point");
  }
  Literal result = condition.bits != 0 ? if_true : if_false;
  if (result.is_integer()) result.kind = common_kind(if_true, if_false);
  return result;
}

Literal parse_expression(Lexer& lexer) { return continue_expression(lexer, parse_unary(lexer)); }

uint64_t parse_integer(Lexer& lexer) {
  const Position position = lexer.peek().position;
  return require_integer(lexer, position, parse_expression(lexer)).bits;
}

int64_t parse_offset(Lexer& lexer) {
  // Everything after a plus is the offset, so "a + 1 << 2" is four bytes on.
  return lexer.accept("+") || lexer.at("-") ? static_cast<int64_t>(parse_integer(lexer)) : 0;
}

uint32_t parse_count(Lexer& lexer, std::string_view what) {
  const Token token = lexer.expect(Token::kNumber, what);
  if (!token.number.is_integer() || token.number.bits > UINT32_MAX) {
    lexer.fail(token.position, fmt::format("{} must be an integer that fits 32 bits", what));
  }
  return static_cast<uint32_t>(token.number.bits);
}

}  // namespace heddle::ptx
