#include "ptx_frontend/parse/operand.h"

#include "ptx_frontend/parse/expression.h"

namespace heddle::ptx {
namespace {

using ast::Operand;

bool at_name(const Lexer& lexer) {
  return lexer.peek().kind == Token::kName && !starts_expression(lexer.peek());
}

void parse_children(Lexer& lexer, Operand& operand, std::string_view close) {
  while (!lexer.accept(close)) {
    if (!operand.children.empty()) lexer.expect(",");
    operand.children.push_back(parse_operand(lexer, false));
  }
}

void parse_name(Lexer& lexer, Operand& operand) {
  operand.name = lexer.take().text;
  operand.kind = operand.name == "_" ? Operand::kSink : Operand::kName;
  if (lexer.peek().kind == Token::kDotted) operand.component = lexer.take().text;
  if (lexer.accept("[")) {
    operand.kind = Operand::kElement;
    operand.children.push_back(parse_operand(lexer, false));
    lexer.expect("]");
  } else {
    operand.offset = parse_offset(lexer);
  }
}

void parse_address(Lexer& lexer, Operand& operand) {
  if (at_name(lexer)) {
    parse_name(lexer, operand);
  } else {
    operand.offset = static_cast<int64_t>(parse_integer(lexer));
  }
  if (operand.kind != Operand::kElement) operand.kind = Operand::kAddress;
  while (lexer.accept(",")) operand.children.push_back(parse_operand(lexer, false));
  lexer.expect("]");
  lexer.accept_dotted("unified");
}

Operand parse_single(Lexer& lexer, bool in_call) {
  const Lexer::Nesting nesting(lexer);
  Operand operand;
  operand.position = lexer.peek().position;
  if (at_name(lexer)) {
    parse_name(lexer, operand);
  } else if (lexer.accept("[")) {
    parse_address(lexer, operand);
  } else if (lexer.accept("{")) {
    operand.kind = Operand::kVector;
    parse_children(lexer, operand, "}");
  } else if (in_call && lexer.accept("(")) {
    operand.kind = Operand::kList;
    parse_children(lexer, operand, ")");
  } else if (lexer.at("!") || lexer.at("-")) {
    const Token sign = lexer.take();
    if (at_name(lexer)) {
      (sign.text == "!" ? operand.negated : operand.minus) = true;
      parse_name(lexer, operand);
    } else {
      operand.literal = continue_expression(lexer, parse_unary_operand(lexer, sign));
    }
  } else if (starts_expression(lexer.peek())) {
    operand.literal = parse_expression(lexer);
  } else {
    lexer.fail_expected("an operand");
  }
  return operand;
}

}  // namespace

Operand parse_operand(Lexer& lexer, bool in_call) {
  Operand first = parse_single(lexer, in_call);
  if (!lexer.accept("|")) return first;
  Operand pair;
  pair.kind = Operand::kPair;
  pair.position = first.position;
  pair.children.push_back(std::move(first));
  pair.children.push_back(parse_single(lexer, in_call));
  return pair;
}

}  // namespace heddle::ptx
