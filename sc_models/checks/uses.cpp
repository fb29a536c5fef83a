// Follows what a load or a shuffle gives to where it is used. Compilers and correct programs fetch
// values that they then ignore or only pass on, such as a structure's padding.
#include <algorithm>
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
      const Instruction& user = instruction(at);
      for_each_use(user, [&](Value value) { users_[value.index].push_back(at); });
      if (user.role != Role::kAccess) continue;
      uint8_t& widest = widest_[group_of(at)];
      widest = std::max(widest, user.access.bytes);
      if (!ops[function.code.entry + at].is_volatile) continue;
      for (const Value result : user.results) volatiles_.insert(result.index);
    }
  }

  bool is_used(Value value, unsigned moves = 0) const {
    return is_returned(value) || any_user(value, [&](uint32_t at) {
             return !passes_on(at) || moves == kMaxMoves || is_used(result_of(at), moves + 1);
           });
  }

  // The instructions that take it, other than to pass it on.
  std::vector<uint32_t> takers(Value value, unsigned moves = 0) const {
    std::vector<uint32_t> found;
    for (const uint32_t at : users_[value.index]) {
      if (passes_on(at) && moves < kMaxMoves) {
        const std::vector<uint32_t> further = takers(result_of(at), moves + 1);
        found.insert(found.end(), further.begin(), further.end());
      } else if (instruction(at).flow != ptx::Flow::kReturn) {
        found.push_back(at);
      }
    }
    return found;
  }

  bool is_computed(Value value, unsigned moves = 0) const {
    return any_user(value, [&](uint32_t at) {
      const Instruction& user = instruction(at);
      if (passes_on(at)) return moves < kMaxMoves && is_computed(result_of(at), moves + 1);
      if (is_store(user)) return user.sources[0] == value;
      return user.flow != ptx::Flow::kCall;
    });
  }

  // With kAnyBlock, a branch counts as no condition, and a comparison that selects is a use.
  bool is_certain(Value value, uint32_t block, unsigned moves = 0, unsigned steps = 0) const {
    return is_returned(value) || any_user(value, [&](uint32_t at) {
             const Instruction& user = instruction(at);
             if (block == kAnyBlock && steps == 1 && is_predicate(value) && selects(at))
               return true;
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

  // Padding is narrower than its structure's alignment, at which the rest is copied. So a load has
  // none if it is only stored, and nothing wider goes along with it.
  bool copies_element(uint32_t load) const {
    const Instruction& loader = instruction(load);
    const unsigned size = loader.access.bytes / loader.access.elements;
    // Compilers make vectors of the loads from an array whose place they choose.
    const ptx::Space space = loader.access.space;
    const bool is_own = space == ptx::Space::kLocal || space == ptx::Space::kShared;
    if (widest_.at(group_of(load)) > (is_own ? loader.access.bytes : size)) return false;
    const auto stores_alike = [&](uint32_t at) {
      return is_store(instruction(at)) && !instruction(at).guarded() &&
             function_.lines[at].block == function_.lines[load].block &&
             widest_.at(group_of(at)) == size && (size > 1 || !is_memcpy(load, at));
    };
    return std::ranges::all_of(loader.results, [&](Value result) {
      const std::vector<uint32_t> stores = takers(result);
      return !stores.empty() && std::ranges::all_of(stores, stores_alike);
    });
  }

  // With -G, a structure's 8-byte words are copied in halves, and the loads come first.
  bool is_upper_half(uint32_t load) const {
    const Instruction& loader = instruction(load);
    const auto is_word = [&](uint32_t at) {
      const Instruction& other = instruction(at);
      return other.role == Role::kAccess && other.access.space == ptx::Space::kGeneric &&
             other.access.bytes == 4 && other.origin.innermost.line == loader.origin.innermost.line;
    };
    const auto is_near = [&](uint32_t at) {
      return at < function_.lines.size() && !is_store(instruction(at)) &&
             function_.lines[at].block == function_.lines[load].block;
    };
    if (!is_word(load) || loader.offset % 8 != 4) return false;
    uint32_t at = load;
    while (is_near(at - 1)) --at;
    unsigned words = 0;
    for (; is_near(at); ++at) words += is_word(at);
    return words >= 4;
  }

  // Accesses are parts of one copy if they have the same block, source line and base.
  using Group = std::tuple<uint32_t, uint32_t, Value::Kind, uint32_t>;
  Group group_of(uint32_t at) const {
    const Value base = instruction(at).sources[0];
    return {function_.lines[at].block, instruction(at).origin.innermost.line, base.kind,
            base.is_register() ? base.index : 0};
  }

  bool is_relayed(Value value) const {
    return std::ranges::any_of(takers(value), [&](uint32_t at) {
      const ptx::Space space = instruction(at).access.space;
      const Sources& roots = ops_[function_.code.entry + at].roots[0];
      const auto is_variable = [](const Source& root) { return root.kind == Source::kVariable; };
      return is_store(instruction(at)) &&
             (space == ptx::Space::kShared ||
              (space == ptx::Space::kGeneric && std::ranges::any_of(roots, is_variable)));
    });
  }

  // Whether it reaches no comparison, address, atomic or other function.
  bool decides_nothing(Value first, bool may_rank = false) const {
    std::set<uint32_t> seen = {first.index};
    for (std::vector<Value> pending = {first}; !pending.empty();) {
      const Value value = pending.back();
      pending.pop_back();
      if (is_returned(value) || is_predicate(value)) return false;
      for (const uint32_t at : users_[value.index]) {
        const Instruction& user = instruction(at);
        if (is_store(user) && user.sources[0] != value && leaves_the_thread(at)) continue;
        if (may_rank && ranks(at)) continue;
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

  bool is_predicate(Value value) const {
    return function_.body.registers[value.index] == Storage::kPredicate;
  }

  // It compares two volatile values.
  bool ranks(uint32_t at) const {
    const auto is_volatile = [&](Value value) {
      return value.is_register() && volatiles_.contains(value.index);
    };
    return function_.lines[at].spelling.starts_with("setp.") &&
           std::ranges::count_if(instruction(at).sources, is_volatile) == 2;
  }

  // memcpy() loads all its bytes before it stores any, or is a loop of one block that counts by 1.
  bool is_memcpy(uint32_t load, uint32_t store) const {
    const uint32_t block = function_.lines[load].block;
    const auto is_one = [&](Value value) {
      if (value.kind != Value::kConstant) return false;
      const ptx::Constant& constant = function_.body.constants[value.index];
      return constant.kind == ptx::Constant::kImmediate && constant.bits == 1;
    };
    uint32_t at = load;
    while (at > 0 && function_.lines[at - 1].block == block) --at;
    bool counts = false;
    for (; at < function_.lines.size() && function_.lines[at].block == block; ++at) {
      const Instruction& step = instruction(at);
      if (step.role == Role::kAccess && !is_store(step) && at != load && at < store &&
          group_of(at) == group_of(load) && (at > load || takes_after(at, load)))
        return true;
      counts = counts || (step.role == Role::kAdd && std::ranges::any_of(step.sources, is_one));
      if (counts && std::ranges::count(step.targets, block) != 0) return true;
    }
    return false;
  }

  bool takes_after(uint32_t load, uint32_t place) const {
    return !instruction(load).results.empty() &&
           any_user(result_of(load), [&](uint32_t at) { return at > place; });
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
  std::map<Group, uint8_t> widest_;
  std::set<uint32_t> volatiles_;  // The registers that volatile loads fill.
};

}  // namespace

void trace_uses(const FunctionView& function, std::vector<OpFacts>& ops) {
  const Uses uses(function, ops);
  std::map<Uses::Group, std::vector<OpFacts*>> copies;  // Loads that are only copied.
  for (uint32_t at = 0; at < function.lines.size(); ++at) {
    const auto& [instruction, block, spelling] = function.lines[at];
    const bool loads =
        instruction.role == Role::kAccess && instruction.access.kind == ptx::AccessKind::kLoad;
    OpFacts& facts = ops[function.code.entry + at];
    if (!loads && (instruction.role == Role::kAccess || instruction.flow == ptx::Flow::kCall)) {
      for (const Value result : instruction.results) {
        facts.is_used_here |= !uses.takers(result).empty();
        facts.used |= uses.is_used(result);
      }
    }
    if (!loads && instruction.flow != ptx::Flow::kCollective) continue;
    facts.decides_nothing = facts.only_ranks = facts.is_volatile;
    for (size_t i = 0; i < instruction.results.size(); ++i) {
      const Value result = instruction.results[i];
      facts.used |= uses.is_used(result) << i;
      facts.computed |= uses.is_computed(result) << i;
      facts.certain |= uses.is_certain(result, block) << i;
      facts.decides_nothing = facts.decides_nothing && uses.decides_nothing(result);
      facts.only_ranks = facts.only_ranks && uses.decides_nothing(result, true);
      facts.is_relayed |= facts.is_volatile && uses.is_relayed(result);
    }
    // A compiler may load a variable of the block's or the thread's, and then select another value.
    const ptx::Space space = instruction.access.space;
    const bool is_speculative = (space == ptx::Space::kLocal || space == ptx::Space::kShared) &&
                                instruction.results.size() == 1 &&
                                !uses.is_certain(instruction.results[0], kAnyBlock);
    if (loads && (is_speculative || uses.is_only_merged(at))) facts.used = 0;
    if (!loads || facts.computed != 0 || instruction.results.empty()) continue;
    facts.is_in_aggregate = instruction.results.size() > 1 || instruction.access.bytes == 1;
    const bool is_upper_half = uses.is_upper_half(at);
    facts.is_in_aggregate |= is_upper_half;
    facts.copies_element = !is_upper_half && uses.copies_element(at);
    copies[uses.group_of(at)].push_back(&facts);
  }
  for (const auto& [key, loads] : copies) {
    for (OpFacts* const facts : loads) facts->is_in_aggregate |= loads.size() > 1;
  }
}

}  // namespace heddle::checks
