#include "ptx_frontend/debug/outline.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "ptx_frontend/parse/parser.h"

namespace heddle::debug {
namespace {

namespace ast = ptx::ast;

class Outliner {
 public:
  Outliner(Outline& module, const ast::Function& function)
      : module_(module), function_(module.functions[function.name.text]) {
    function_.statements = {{.place = text_place(function.name.position)}};
    add(*function.body);
    std::vector<Statement>& statements = function_.statements;
    for (Statement& statement : statements) {
      for (uint32_t& target : statement.targets) {
        target = label_statements_[target];
        if (target < statements.size()) statements[target].is_target = true;
      }
    }
  }

 private:
  struct Names {
    std::unordered_map<std::string_view, uint32_t> labels;
    std::unordered_map<std::string_view, const ast::TargetList*> lists;
  };

  void add(const ast::Scope& scope) {
    Names& names = scopes_.emplace_back();
    for (const ast::Statement& statement : scope.statements) {
      if (const auto* label = std::get_if<ast::Label>(&statement)) {
        names.labels[label->name.text] = label_statements_.size();
        label_statements_.push_back(kNone);
      } else if (const auto* list = std::get_if<ast::TargetList>(&statement)) {
        names.lists[list->name.text] = list;
      }
    }
    for (const ast::Statement& statement : scope.statements) {
      std::visit([this](const auto& part) { add(part); }, statement);
    }
    scopes_.pop_back();
    if (scopes_.empty()) return;
    for (const ast::Statement& statement : scope.statements) {
      const auto* variable = std::get_if<ast::Variable>(&statement);
      if (variable == nullptr || variable->space == ptx::Space::kParam) continue;
      function_.scope_ends[text_place(variable->name.position)] = function_.statements.back().place;
    }
  }

  void add(const ast::Variable& /*variable*/) {}
  void add(const ast::TargetList& /*list*/) {}

  void add(const ast::Label& label) {
    module_.labels[label.name.text] = text_place(label.name.position);
    label_statements_[scopes_.back().labels[label.name.text]] = function_.statements.size();
  }

  void add(const ast::Instruction& instruction) {
    const std::string_view opcode = instruction.opcode;
    const auto& operands = instruction.operands;
    Statement& statement = function_.statements.emplace_back();
    statement.place = text_place(instruction.origin.position);
    statement.start = instruction.guard ? instruction.guard->name.data() : opcode.data();
    statement.spelling = {opcode.begin(), instruction.modifiers.empty()
                                              ? opcode.end()
                                              : instruction.modifiers.back().end()};
    if (opcode == "bra" || opcode == "brx" || opcode == "ret" || opcode == "exit") {
      statement.falls_through = instruction.guard.has_value();
      if (!operands.empty()) add_targets(operands.back().name, statement, true);
    } else if (!operands.empty() && operands[0].kind == ast::Operand::kName) {
      statement.result = operands[0].name;
      if (opcode == "ld" && operands.size() == 2 && operands[1].offset == 0)
        statement.loaded = operands[1].name;
    }
  }

  void add_targets(std::string_view name, Statement& statement, bool may_be_list) const {
    for (size_t depth = scopes_.size(); depth-- > 0;) {
      const Names& scope = scopes_[depth];
      if (const auto label = scope.labels.find(name); label != scope.labels.end())
        return statement.targets.push_back(label->second);
      if (const auto list = scope.lists.find(name); may_be_list && list != scope.lists.end()) {
        for (const ast::Name& target : list->second->targets)
          add_targets(target.text, statement, false);
        return;
      }
    }
  }

  Outline& module_;
  FunctionOutline& function_;
  std::vector<Names> scopes_;
  std::vector<uint32_t> label_statements_;
};

}  // namespace

uint32_t FunctionOutline::statement_at(TextPlace place) const {
  const auto after = std::partition_point(statements.begin() + 1, statements.end(),
                                          [place](const Statement& s) { return s.place <= place; });
  return after - statements.begin() - 1;
}

Outline::Outline(const ptx::Source& source) {
  const ast::Module module = ptx::parse(source);
  for (const ast::Function& function : module.functions) {
    if (function.body) Outliner(*this, function);
  }
}

std::string Outline::text_of(const Statement& statement) {
  const char* next = statement.start;
  if (next != statement.spelling.data()) {
    while (*next != '@') --next;
  }
  std::string text;
  for (; *next != ';'; ++next) {
    const bool is_comment = next[0] == '/' && (next[1] == '/' || next[1] == '*');
    if (is_comment) {
      const char* const end = next[1] == '/' ? std::strpbrk(next, "\r\n") : strstr(next + 2, "*/");
      if (end == nullptr) break;
      next = *end == '*' ? end + 1 : end;
    }
    if (!is_comment && std::isspace(static_cast<unsigned char>(*next)) == 0) {
      text += *next;
    } else if (text.back() != ' ') {
      text += ' ';
    }
    if (*next == '\0') break;
  }
  if (text.back() == ' ') text.pop_back();
  return text + ';';
}

}  // namespace heddle::debug
