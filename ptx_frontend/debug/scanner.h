// The words, literals and type names of an expression.
#pragma once

#include "ptx_frontend/debug/datum.h"

namespace heddle::debug {

struct TypeSyntax {
  struct Step {
    enum Kind : uint8_t { kPointer, kArray, kQualifier, kSpace };

    Kind kind = kPointer;
    std::string word;
    uint64_t count = 0;
  };

  std::string name;
  std::vector<Step> steps;  // Each makes a type of the one before.
  bool is_certain = false;  // It cannot be a variable.
};

// Errors are Error, in GDB's words.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) { skip_blanks(); }

  // The operator that comes next, taken as long as possible, or else one character.
  std::string_view peek() const;
  bool accept(std::string_view punctuation);
  void expect(std::string_view punctuation);
  bool accept_word(std::string_view word);
  bool at_end() const { return rest_.empty(); }

  // These take nothing, and give nothing, if something else comes next.
  std::optional<Datum> literal();
  std::string name();  // It may have scopes, or be in single quotes.
  std::string register_name();
  std::optional<TypeSyntax> type();

  [[noreturn]] void fail() const;

 private:
  void skip_blanks();
  std::string_view take(size_t count);
  std::string_view next_word() const;
  Datum number();
  std::optional<Datum> character();
  std::string builtin_name(TypeSyntax& type);
  bool qualifier(TypeSyntax& type);
  bool declarator(TypeSyntax& type, unsigned depth);

  std::string_view rest_;
};

}  // namespace heddle::debug
