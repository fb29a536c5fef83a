// Follows what a load or a shuffle gives to where it is used. Compilers and correct programs fetch
// values that they then ignore or only pass on, such as a structure's padding.
#include <map>
#include <set>
#include <tuple>

#include "ptx_frontend/isa/primitives.h"
#include "sc_models/checks/facts.h"

namespace heddle::checks {
namespace {

using ptx::Storage;
using ptx::ir::Instruction;
using ptx::ir::Role;
using ptx::ir::Value;

// How far a value is followed: through moves, and through arithmetic to a condition.
constexpr unsigned kMaxMoves = 8;
constexpr unsigned kMaxSteps = 2;
constexpr uint32_t kAnyBlock = ptx::ir::kNone;

class Uses {
 public:
  Uses(const FunctionView& function, const std::vector<OpFacts>& ops)
      : function_(function), ops_(ops), users_(function.body.registers.size()) {
    for (uint32_t at = 0; at < function.lines.size(); ++at) {
      for_each_use(instruction(at), [&](Value value) { users_[value.index].push_back(at); });
    }
  }

  bool is_used(Value value, unsigned moves = 0) const {
    return is_returned(value) || any_user(value, [&](uint32_t at) {
             return !passes_on(at) || moves == kMaxMoves || is_used(result_of(at), moves + 1);
           });
  }

  bool is_computed(Value value, unsigned moves = 0) const {
    return any_user(value, [&](uint32_t at) {
      const Instruction& user = instruction(at);
      if (passes_on(at)) return moves < kMaxMoves && is_computed(result_of(at), moves + 1);
      if (is_store(user)) return user.sources[0] == value;
      return user.flow != ptx::Flow::kCall;
    });
  }

  // With kAnyBlock, a branch counts as no condition.
  bool is_certain(Value value, uint32_t block, unsigned moves = 0, unsigned steps = 0) const {
    return is_returned(value) || any_user(value, [&](uint32_t at) {
             const Instruction& user = instruction(at);
             if (user.guarded() || selects(at)) return false;
             if (block != kAnyBlock && function_.lines[at].block != block) return steps > 0;
             if (passes_on(at) && moves < kMaxMoves)
               return is_certain(result_of(at), block, moves + 1, steps);
             return !user.is_pure() || user.results.empty() || steps == kMaxSteps ||
                    is_certain(result_of(at), block, moves, steps + 1);
           });
  }

  // The load is half of an assignment to a bit field: some bits are replaced, and the word goes
  // back.
  bool is_only_merged(uint32_t load) const {
    const Instruction& loader = instruction(load);
    const auto keeps_bits = [&](uint32_t at) {
      const std::string_view spelling = function_.lines[at].spelling;
      return spelling.starts_with("bfi.") ||
             (spelling.starts_with("and.") && !instruction(at).sources.back().is_register());
    };
    if (loader.results.size() != 1 || !loader.sources[0].is_register()) return false;
    const std::vector<uint32_t>& users = users_[loader.results[0].index];
    return std::all_of(users.begin(), users.end(), keeps_bits) &&
           any_user(loader.sources[0], [&](uint32_t at) {
             return at > load && is_store(instruction(at)) &&
                    instruction(at).offset == loader.offset &&
                    function_.lines[at].block == function_.lines[load].block;
           });
  }

  // Whether it reaches no comparison, address, atomic or other function.
  bool decides_nothing(Value first) const {
    std::set<uint32_t> seen = {first.index};
    for (std::vector<Value> pending = {first}; !pending.empty();) {
      const Value value = pending.back();
      pending.pop_back();
      if (is_returned(value) || function_.body.registers[value.index] == Storage::kPredicate)
        return false;
      for (const uint32_t at : users_[value.index]) {
        const Instruction& user = instruction(at);
        if (is_store(user) && user.sources[0] != value && leaves_the_thread(at)) continue;
        if (!user.is_pure()) return false;
        for (const Value result : user.results) {
          if (seen.insert(result.index).second) pending.push_back(result);
        }
      }
    }
    return true;
  }

 private:
  const Instruction& instruction(uint32_t at) const { return function_.lines[at].instruction; }
  Value result_of(uint32_t at) const { return instruction(at).results[0]; }
  bool is_returned(Value value) const { return function_.body.is_pinned(value.index); }
  static bool is_store(const Instruction& user) {
    return user.role == Role::kAccess && user.access.kind == ptx::AccessKind::kStore;
  }

  template <class Test>
  bool any_user(Value value, Test test) const {
    return std::any_of(users_[value.index].begin(), users_[value.index].end(), test);
  }

  bool leaves_the_thread(uint32_t store) const {
    const ptx::Space space = instruction(store).access.space;
    const Sources& roots = ops_[function_.code.entry + store].roots[0];
    if (space != ptx::Space::kGeneric) return space != ptx::Space::kLocal;
    return std::any_of(roots.begin(), roots.end(), [](const Source& root) {
      return root.kind == Source::kParameter || root.kind == Source::kVariable;
    });
  }

  bool selects(uint32_t at) const {
    const ptx::Handler run = instruction(at).run;
    return run == ptx::select_handler(Storage::kWord, function_.target) ||
           run == ptx::select_handler(Storage::kWide, function_.target);
  }

  // It only moves, packs or unpacks bytes.
  bool passes_on(uint32_t at) const {
    const Instruction& user = instruction(at);
    const std::string_view spelling = function_.lines[at].spelling;
    return user.is_pure() && user.results.size() == 1 &&
           (user.role == Role::kMove || spelling.starts_with("mov.") ||
            spelling.starts_with("prmt.") || spelling.starts_with("call") ||
            spelling.starts_with("ld.") || spelling.starts_with("st."));
  }

  const FunctionView& function_;
  const std::vector<OpFacts>& ops_;
  std::vector<std::vector<uint32_t>> users_;  // Of each register.
};

}  // namespace

void trace_uses(const FunctionView& function, std::vector<OpFacts>& ops) {
  const Uses uses(function, ops);
  // Loads that are only copied, by their block, source line and base.
  std::map<std::tuple<uint32_t, uint32_t, Value::Kind, uint32_t>, std::vector<OpFacts*>> copies;
  for (uint32_t at = 0; at < function.lines.size(); ++at) {
    const auto& [instruction, block, spelling] = function.lines[at];
    const bool loads =
        instruction.role == Role::kAccess && instruction.access.kind == ptx::AccessKind::kLoad;
    if (!loads && instruction.flow != ptx::Flow::kCollective) continue;
    OpFacts& facts = ops[function.code.entry + at];
    facts.decides_nothing = facts.is_volatile;
    for (size_t i = 0; i < instruction.results.size(); ++i) {
      const Value result = instruction.results[i];
      facts.used |= uses.is_used(result) << i;
      facts.computed |= uses.is_computed(result) << i;
      facts.certain |= uses.is_certain(result, block) << i;
      facts.decides_nothing = facts.decides_nothing && uses.decides_nothing(result);
    }
    // A compiler may load a variable of the block's or the thread's, and then select another value.
    const ptx::Space space = instruction.access.space;
    const bool is_speculative = (space == ptx::Space::kLocal || space == ptx::Space::kShared) &&
                                instruction.results.size() == 1 &&
                                !uses.is_certain(instruction.results[0], kAnyBlock);
    if (loads && (is_speculative || uses.is_only_merged(at))) facts.used = 0;
    if (!loads || facts.computed != 0 || instruction.results.empty()) continue;
    facts.is_in_aggregate = instruction.results.size() > 1 || instruction.access.bytes == 1;
    const Value base = instruction.sources[0];
    copies[{block, instruction.origin.innermost.line, base.kind,
            base.is_register() ? base.index : 0}]
        .push_back(&facts);
  }
  for (const auto& [key, loads] : copies) {
    for (OpFacts* const facts : loads) facts->is_in_aggregate |= loads.size() > 1;
  }
}

}  // namespace heddle::checks
