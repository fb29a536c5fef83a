// Sends each expression to the side that can evaluate it, with the other side's values filled in.
#pragma once

#include "tools/debug/session/session.h"

namespace heddle::debug {

// As in `(@global float*)p`.
bool has_address_space(const std::string& expression);
// The number that a value's text starts with, as in "65 'A'".
std::optional<std::string> number_in(const std::string& text);
// It may assign.
bool has_effects(const std::string& expression);

class Evaluator {
 public:
  explicit Evaluator(Session& session) : session_(session) {}

  // GDB is not to be asked first. Throws Error if GDB would give a wrong answer.
  bool is_for_device(const std::string& expression, const Focus& focus);
  // GDB's error may mean no more than that the memory is the device's.
  bool may_retry(const Record& result);
  // With the focus on the host.
  bool is_in_device_memory(const std::string& expression);
  // The expression as the core takes it.
  std::string translate(const std::string& expression, const Focus& focus);

  // On the device.
  Value evaluate(const std::string& expression, const Focus& focus, char format = 0);
  // On whichever side, and without a pointer's type.
  std::string text_of(const std::string& expression, char format = 0);

  // Returns its number in the value history, which GDB keeps in step.
  uint64_t remember(const Value& value);
  // Tells of a value that GDB has printed.
  void note_host_value(uint64_t number) { last_number_ = number; }
  // Tells of an expression that GDB has evaluated, since it may have set a `$variable`.
  void note_host_expression(const std::string& expression);

 private:
  std::optional<std::string> host_literal(const std::string& expression);
  std::optional<std::string> dollar_value(const std::string& name, const Focus& focus);
  const Value* kept(const std::string& name) const;
  std::optional<uint64_t> history_number(const std::string& name) const;
  std::optional<Value> assign_variable(const std::string& expression, const Focus& focus);

  Session& session_;
  std::map<std::string, Value> kept_;  // The device's values, as "$1" or "$name".
  uint64_t last_number_ = 0;
  Words host_variables_;
};

}  // namespace heddle::debug
