// Ties each address to the values that are certainly among its terms, whichever way the code went.
// A sum has at most one pointer in it, so if one of those is a pointer, it says what is meant.
#include <set>

#include "ptx_frontend/exec/async_copy.h"
#include "ptx_frontend/isa/primitives.h"
#include "ptx_frontend/lower/passes.h"
#include "sc_models/checks/facts.h"

namespace heddle::checks {
namespace {

using ptx::Constant;
using ptx::Storage;
using ptx::ir::Instruction;
using ptx::ir::Role;
using ptx::ir::Value;

// The names that compilers give the array of a function's variables start like this.
constexpr std::string_view kDepot = "__local_depot";

struct Derivation {
  bool is_reached = true;  // False until some write has been seen.
  Sources terms;
  bool is_influenced = false;  // By any source, in any way.
  // It may hold the distance between two objects, which would lead from one into the other.
  bool has_difference = false;

  static Derivation of(Source source) {
    Derivation derivation = {.is_influenced = true};
    derivation.terms.add(source);
    return derivation;
  }

  Sources roots() const { return has_difference ? Sources() : terms; }

  // Allows for another write of the same register. Returns whether that changed anything.
  bool admit(const Derivation& other) {
    if (!other.is_reached) return false;
    const Derivation old = *this;
    *this = other;
    if (!old.is_reached) return true;
    terms = {};
    for (const Source& source : old.terms) {
      if (other.terms.has(source)) terms.add(source);
    }
    is_influenced |= old.is_influenced;
    has_difference |= old.has_difference;
    return terms.size() != old.terms.size() || is_influenced != old.is_influenced ||
           has_difference != old.has_difference;
  }
};

class Tracer {
 public:
  explicit Tracer(const FunctionView& function)
      : function_(function), body_(function.body), registers_(body_.registers.size()) {
    const std::vector<ptx::LiveRange> ranges = ptx::find_live_ranges(body_);
    for (size_t i = 0; i < ranges.size(); ++i)
      registers_[i].is_reached = ranges[i].undefined_on_entry || i < body_.parameter_words;
    for (bool changed = true; changed;) {
      changed = false;
      for (uint32_t at = 0; at < function.lines.size(); ++at) {
        const std::vector<Value>& results = function.lines[at].instruction.results;
        for (uint32_t i = 0; i < results.size(); ++i)
          changed |= registers_[results[i].index].admit(derive(at, i));
      }
    }
  }

  Derivation of(Value value) const {
    if (value.is_register()) return registers_[value.index];
    const Constant& constant = body_.constants[value.index];
    if (constant.kind == Constant::kVariable || constant.kind == Constant::kGenericVariable)
      return Derivation::of({Source::kVariable, constant.id});
    if (constant.kind == Constant::kParameter && constant.storage == Storage::kWide)
      return Derivation::of({Source::kParameter, static_cast<uint32_t>(constant.bits)});
    if (!is_local(value)) return {};
    const uint32_t offset = constant.id - 1;
    const bool is_depot = std::any_of(body_.locals.begin(), body_.locals.end(), [&](auto& local) {
      return local.offset == offset && local.name.starts_with(kDepot);
    });
    return Derivation::of({is_depot ? Source::kDepot : Source::kLocal, offset});
  }

  std::vector<StackObject> stack() const {
    std::vector<StackObject> objects;
    for (const ptx::Extent& local : body_.locals) {
      const bool is_depot = local.name.starts_with(kDepot);
      auto start = static_cast<uint32_t>(local.offset);
      const auto end = static_cast<uint32_t>(local.offset + local.bytes);
      for (auto next = starts_.upper_bound(start); next != starts_.end() && *next < end; ++next) {
        objects.push_back({start, *next - start});
        start = *next;
      }
      objects.push_back({start, end - start, is_depot ? "" : std::string(local.name)});
    }
    return objects;
  }

 private:
  const Constant* immediate(Value value) const {
    const Constant* const constant = value.is_register() ? nullptr : &body_.constants[value.index];
    return constant != nullptr && constant->kind == Constant::kImmediate ? constant : nullptr;
  }
  bool is_local(Value value) const { return immediate(value) && immediate(value)->id != 0; }

  Derivation derive(uint32_t at, uint32_t result) {
    const Instruction& instruction = function_.lines[at].instruction;
    const std::vector<Value>& sources = instruction.sources;
    const Storage storage = body_.registers[instruction.results[result].index];
    if (storage == Storage::kPredicate) return {};
    const Source loaded = {Source::kLoaded, 2 * (function_.code.entry + at) + result};
    if (instruction.role == Role::kAccess) {
      if (storage != Storage::kWide || instruction.access.kind != ptx::AccessKind::kLoad) return {};
      const Constant* const address = immediate(sources[0]);
      if (instruction.access.space != ptx::Space::kParam || address == nullptr)
        return Derivation::of(loaded);
      const auto offset = static_cast<uint32_t>(address->bits + instruction.offset + 8 * result);
      return Derivation::of({Source::kParameter, offset});
    }
    if (instruction.run == ptx::join_handler(function_.target)) {
      const bool is_argument = sources[0].is_register() && sources[1].is_register() &&
                               sources[1].index == sources[0].index + 1 &&
                               sources[1].index < body_.parameter_words;
      return Derivation::of(is_argument ? Source{Source::kArgument, sources[0].index} : loaded);
    }
    return instruction.is_pure() ? compute(function_.lines[at], storage) : Derivation{};
  }

  Derivation compute(const FunctionView::Line& line, Storage storage) {
    const Instruction& instruction = line.instruction;
    const std::vector<Value>& sources = instruction.sources;
    const ptx::VectorTarget target = function_.target;
    const auto is = [&](ptx::Handler handler) { return instruction.run == handler; };
    if (is(ptx::select_handler(storage, target))) {
      Derivation either = of(sources[0]);
      either.admit(of(sources[1]));
      return either;
    }

    Derivation result;
    for (const Value source : sources) {
      const Derivation part = of(source);
      if (!part.is_reached) return part;
      result.is_influenced |= part.is_influenced;
      result.has_difference |= part.has_difference;
    }
    if (is(ptx::add_handler(storage, target))) {
      result.terms = sum(line);
    } else if (is(ptx::subtract_handler(storage, target))) {
      result.terms = of(sources[0]).terms;
      result.has_difference |= of(sources[1]).is_influenced;
    } else if (is(ptx::widening_multiply_add(true, target)) ||
               is(ptx::widening_multiply_add(false, target)) ||
               (sources.size() == 3 && line.spelling.starts_with("mad.lo.")) ||
               (sources.size() == 3 && line.spelling.starts_with("wmma."))) {
      result.terms = of(sources[2]).terms;
    } else if (instruction.role == Role::kMove || is(ptx::low_word_handler(target)) ||
               is(ptx::widen_handler(false, target)) ||
               (sources.size() == 1 && is_local(sources[0]))) {
      result.terms = of(sources[0]).terms;
    }
    return result;
  }

  Sources sum(const FunctionView::Line& line) {
    const std::vector<Value>& sources = line.instruction.sources;
    Sources terms = of(sources[0]).terms;
    // A compiler finds each variable in the depot by an unsigned add. Its others are signed.
    if (terms.size() == 1 && terms.begin()->kind == Source::kDepot &&
        line.spelling.starts_with("add.u") && immediate(sources[1])) {
      const auto start = static_cast<uint32_t>(terms.begin()->id + immediate(sources[1])->bits);
      starts_.insert(start);
      return Derivation::of({Source::kLocal, start}).terms;
    }
    for (const Source& source : of(sources[1]).terms) terms.add(source);
    return terms;
  }

  const FunctionView& function_;
  const ptx::ir::Function& body_;
  std::vector<Derivation> registers_;
  std::set<uint32_t> starts_;  // Of the variables in depots.
};

// The sources that a comparison or a subtraction sets against each other.
Sources compared_by(const FunctionView::Line& line, const Tracer& tracer) {
  const std::vector<Value>& operands = line.instruction.sources;
  const bool compares = line.spelling.starts_with("setp.") || line.spelling.starts_with("sub.");
  if (!compares || line.spelling.ends_with(".f64") || operands.size() < 2) return {};
  const Sources left = tracer.of(operands[0]).terms;
  const Sources right = tracer.of(operands[1]).terms;
  Sources compared;
  for (const Source& a : left) {
    for (const Source& b : right) {
      if (right.has(a) || left.has(b)) continue;
      compared.add(a);
      compared.add(b);
    }
  }
  return compared;
}

}  // namespace

std::vector<StackObject> trace_pointers(const FunctionView& function, std::vector<OpFacts>& ops) {
  const Tracer tracer(function);
  const auto roots_of = [&](Value value) {
    Sources roots;
    for (const Source& source : tracer.of(value).roots()) {
      if (source.kind == Source::kLoaded) ops[source.id / 2].kept |= 1U << source.id % 2;
      if (source.kind != Source::kDepot) roots.add(source);
    }
    return roots;
  };
  std::vector<Value> returned;  // By the latest call.
  for (size_t at = 0; at < function.lines.size(); ++at) {
    const Instruction& instruction = function.lines[at].instruction;
    const std::vector<Value>& sources = instruction.sources;
    OpFacts& facts = ops[function.code.entry + at];
    if (instruction.role == Role::kAccess) facts.roots[0] = roots_of(sources[0]);
    if (instruction.kind == ptx::StepKind::kCopy) facts.roots[1] = roots_of(sources[ptx::kCopyTo]);
    if (instruction.flow == ptx::Flow::kReturn && function.body.result_words == 2)
      facts.roots[0] = roots_of({Value::kRegister, function.body.parameter_words});
    facts.compared = compared_by(function.lines[at], tracer);
    facts.takes_result =
        instruction.run == ptx::join_handler(function.target) && sources == returned;
    if (instruction.flow != ptx::Flow::kCall) continue;
    returned = instruction.results;
    for (size_t i = instruction.callee == ptx::ir::kNone ? 1 : 0; i < sources.size(); ++i)
      facts.arguments.push_back(roots_of(sources[i]));
  }
  return tracer.stack();
}

}  // namespace heddle::checks
