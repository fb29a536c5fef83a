#include "sc_models/checks/facts.h"

#include <map>

#include "ptx_frontend/debug/stack_variables.h"
#include "ptx_frontend/link/kernel_linker.h"

namespace heddle::checks {
namespace {

// A module's text, by the lines and columns that the lexer counts.
class ModuleText {
 public:
  explicit ModuleText(std::string_view text) : text_(text) {
    starts_.push_back(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    for (size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '\n' || (text[at] == '\r' && text.substr(at, 2) != "\r\n"))
        starts_.push_back(at + 1);
    }
  }

  std::string_view word_at(ptx::Position position) const {
    if (position.line - 1 >= starts_.size()) return {};
    const std::string_view rest =
        text_.substr(std::min(starts_[position.line - 1] + position.column - 1, text_.size()));
    return rest.substr(0, rest.find_first_of(" \t\r\n;"));
  }

 private:
  std::string_view text_;
  std::vector<size_t> starts_;
};

bool has(std::string_view spelling, std::string_view part) {
  return spelling.find(part) != std::string_view::npos;
}

Meeting meeting_of(const FunctionView::Line& line) {
  const std::string_view spelling = line.spelling;
  if (spelling.starts_with("bar") || line.instruction.role == ptx::ir::Role::kConvergence)
    return Meeting::kBarrier;
  if (!spelling.starts_with("shfl")) return Meeting::kOther;
  return has(spelling, ".up")     ? Meeting::kUp
         : has(spelling, ".down") ? Meeting::kDown
         : has(spelling, ".bfly") ? Meeting::kButterfly
                                  : Meeting::kIndex;
}

// Debug data put labels in the midst of straight code.
std::vector<uint32_t> join_blocks(const std::vector<ptx::ir::Block>& blocks) {
  std::vector<bool> starts(blocks.size() + 1);
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].next == ptx::ir::kNone) starts[i + 1] = true;
    if (blocks[i].instructions.empty()) continue;
    for (const uint32_t target : blocks[i].instructions.back().targets)
      starts[target] = starts[i + 1] = true;
  }
  std::vector<uint32_t> firsts(blocks.size());
  for (uint32_t i = 1; i < blocks.size(); ++i) firsts[i] = starts[i] ? i : firsts[i - 1];
  return firsts;
}

// With -G a variable's name and exact size are known. What follows it stays an object too.
std::vector<StackObject> refine(const std::vector<StackObject>& objects,
                                const std::vector<debug::StackVariable>& variables) {
  std::vector<StackObject> refined;
  for (const StackObject& object : objects) {
    const debug::StackVariable* largest = nullptr;
    for (const debug::StackVariable& variable : variables) {
      if (variable.offset == object.offset && variable.bytes > (largest ? largest->bytes : 0))
        largest = &variable;
    }
    const bool fits = largest != nullptr && largest->bytes <= object.bytes;
    const auto bytes = fits ? static_cast<uint32_t>(largest->bytes) : 0;
    if (fits) refined.push_back({object.offset, bytes, largest->name});
    if (bytes < object.bytes)
      refined.push_back({object.offset + bytes, object.bytes - bytes, fits ? "" : object.name});
  }
  return refined;
}

}  // namespace

KernelFacts::KernelFacts(const ptx::Code& code, ptx::VectorTarget target) : ops(code.ops.size()) {
  std::map<const ptx::SourceNames*, ModuleText> texts;
  for (const ptx::FunctionCode& function : code.functions) {
    const ModuleText& text =
        texts.try_emplace(function.names.get(), function.names->ptx_text).first->second;
    FunctionView view = {function.source->translation.function, function, target};
    const std::vector<uint32_t> firsts = join_blocks(view.body.blocks);
    for (uint32_t block = 0; block < view.body.blocks.size(); ++block) {
      for (const ptx::ir::Instruction& instruction : view.body.blocks[block].instructions) {
        OpFacts& facts = ops[function.entry + view.lines.size()];
        const std::string_view spelling = text.word_at(instruction.origin.position);
        view.lines.push_back({instruction, firsts[block], spelling});
        facts.function = stacks.size();
        facts.is_guarded = instruction.guarded();
        facts.is_mbarrier = has(spelling, "mbarrier");
        facts.is_volatile = has(spelling, ".volatile");
        facts.is_aligned = spelling.starts_with("bar.") || has(spelling, ".aligned");
        if (instruction.flow == ptx::Flow::kCollective)
          facts.meeting = meeting_of(view.lines.back());
      }
    }
    stacks.push_back(
        refine(trace_pointers(view, ops), debug::stack_variables(code, stacks.size())));
    trace_uses(view, ops);
  }
}

}  // namespace heddle::checks
